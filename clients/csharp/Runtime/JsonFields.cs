using System;
using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>Moves the fields that may be absent between JSON and the API's types.</summary>
    static class JsonFields
    {
        public static JsonValue OrNull(this JsonValue value) => value.IsNull ? null : value;
        public static string StringOrNull(this JsonValue value) => value.OrNull()?.AsString();
        public static int? IntOrNull(this JsonValue value) => value.OrNull()?.AsInt();
        public static long? LongOrNull(this JsonValue value) => value.OrNull()?.AsLong();
        public static decimal? DecimalOrNull(this JsonValue value) => value.OrNull()?.AsDecimal();
        public static DateTimeOffset? TimeOrNull(this JsonValue value) => value.OrNull()?.AsTime();
        public static bool IsTrue(this JsonValue value) => !value.IsNull && value.AsBool();
        public static IReadOnlyList<string> Strings(this JsonValue value) => value.ListOf(item => item.AsString());

        /// <summary>An array's items. An absent array is an empty list.</summary>
        public static IReadOnlyList<T> ListOf<T>(this JsonValue value, Func<JsonValue, T> read) =>
            value.IsNull ? Array.Empty<T>() : value.RequiredListOf(read);

        public static IReadOnlyList<T> RequiredListOf<T>(this JsonValue value, Func<JsonValue, T> read)
        {
            var list = new List<T>();
            foreach (JsonValue item in value.Items) list.Add(read(item));
            return list;
        }

        /// <summary>An object's members. An absent object is an empty dictionary.</summary>
        public static IReadOnlyDictionary<string, T> MapOf<T>(this JsonValue value, Func<JsonValue, T> read)
        {
            var map = new Dictionary<string, T>();
            if (value.IsNull) return map;
            foreach (KeyValuePair<string, JsonValue> member in value.Members) map[member.Key] = read(member.Value);
            return map;
        }

        /// <summary>Sets an object's member, unless there is no value for it.</summary>
        public static void SetIfGiven(this JsonValue members, string name, JsonValue value)
        {
            if (value != null && !value.IsNull) members[name] = value;
        }

        public static JsonValue ArrayOf<T>(IEnumerable<T> items, Func<T, JsonValue> write)
        {
            JsonValue array = JsonValue.NewArray();
            foreach (T item in items) array.Add(write(item));
            return array;
        }

        /// <summary>Integers by name as an object, or null if there are none.</summary>
        public static JsonValue ObjectOf(IDictionary<string, long> numbers)
        {
            if (numbers.Count == 0) return null;
            JsonValue members = JsonValue.NewObject();
            foreach (KeyValuePair<string, long> number in numbers) members[number.Key] = number.Value;
            return members;
        }
    }
}
