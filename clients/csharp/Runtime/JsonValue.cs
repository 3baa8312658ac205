using System;
using System.Collections.Generic;
using System.Globalization;

namespace Rankcast
{
    public enum JsonKind { Null, Boolean, Number, String, Array, Object }

    /// <summary>
    /// Any JSON value, such as a player's metadata. A number keeps its digits, so it is never rounded.
    /// Reading a value as the wrong kind throws a FormatException.
    /// </summary>
    public sealed class JsonValue
    {
        public static readonly JsonValue Null = new JsonValue(JsonKind.Null, "null");

        readonly List<JsonValue> items;
        readonly Dictionary<string, JsonValue> members;

        internal JsonValue(JsonKind kind, string text)
        {
            Kind = kind;
            Text = text;
            if (kind == JsonKind.Array) items = new List<JsonValue>();
            if (kind == JsonKind.Object) members = new Dictionary<string, JsonValue>();
        }

        public JsonKind Kind { get; }
        public bool IsNull => Kind == JsonKind.Null;

        /// <summary>A string's characters, or how a number, a boolean or null is written.</summary>
        internal string Text { get; }

        public IReadOnlyList<JsonValue> Items => Expect(JsonKind.Array).items;
        public IReadOnlyDictionary<string, JsonValue> Members => Expect(JsonKind.Object).members;

        /// <summary>An object's member. One that is absent reads as Null.</summary>
        public JsonValue this[string name]
        {
            get
            {
                JsonValue member;
                return Members.TryGetValue(name, out member) ? member : Null;
            }
            set { Expect(JsonKind.Object).members[name] = value ?? Null; }
        }

        public static JsonValue Parse(string json) => JsonParser.Parse(json);
        public static JsonValue NewObject() => new JsonValue(JsonKind.Object, null);
        public static JsonValue NewArray() => new JsonValue(JsonKind.Array, null);

        /// <summary>Appends to an array.</summary>
        public void Add(JsonValue item) => Expect(JsonKind.Array).items.Add(item ?? Null);

        public static implicit operator JsonValue(string text) =>
            text == null ? Null : new JsonValue(JsonKind.String, text);

        public static implicit operator JsonValue(bool flag) =>
            new JsonValue(JsonKind.Boolean, flag ? "true" : "false");

        public static implicit operator JsonValue(long number) =>
            new JsonValue(JsonKind.Number, number.ToString(CultureInfo.InvariantCulture));

        public static implicit operator JsonValue(decimal number) =>
            new JsonValue(JsonKind.Number, number.ToString(CultureInfo.InvariantCulture));

        public string AsString() => Expect(JsonKind.String).Text;
        public bool AsBool() => Expect(JsonKind.Boolean).Text == "true";
        public int AsInt() => checked((int)AsLong());
        public long AsLong() => long.Parse(Digits, NumberStyles.Float, CultureInfo.InvariantCulture);
        public decimal AsDecimal() => decimal.Parse(Digits, NumberStyles.Float, CultureInfo.InvariantCulture);
        public double AsDouble() => double.Parse(Digits, NumberStyles.Float, CultureInfo.InvariantCulture);
        public DateTimeOffset AsTime() => DateTimeOffset.Parse(AsString(), CultureInfo.InvariantCulture);

        /// <summary>The value as JSON text.</summary>
        public override string ToString() => JsonWriter.Write(this);

        string Digits => Expect(JsonKind.Number).Text;

        JsonValue Expect(JsonKind kind)
        {
            if (Kind != kind) throw new FormatException($"Expected a JSON {kind}, but found {Kind}.");
            return this;
        }
    }
}
