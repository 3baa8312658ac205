using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Rankcast
{
    /// <summary>Writes JSON text.</summary>
    static class JsonWriter
    {
        public static string Write(JsonValue value)
        {
            var json = new StringBuilder();
            WriteValue(json, value);
            return json.ToString();
        }

        static void WriteValue(StringBuilder json, JsonValue value)
        {
            if (value.Kind == JsonKind.Object) WriteObject(json, value);
            else if (value.Kind == JsonKind.Array) WriteArray(json, value);
            else if (value.Kind == JsonKind.String) WriteString(json, value.Text);
            else json.Append(value.Text);
        }

        static void WriteObject(StringBuilder json, JsonValue value)
        {
            string separator = "";
            json.Append('{');
            foreach (KeyValuePair<string, JsonValue> member in value.Members)
            {
                json.Append(separator);
                WriteString(json, member.Key);
                json.Append(':');
                WriteValue(json, member.Value);
                separator = ",";
            }
            json.Append('}');
        }

        static void WriteArray(StringBuilder json, JsonValue value)
        {
            string separator = "";
            json.Append('[');
            foreach (JsonValue item in value.Items)
            {
                json.Append(separator);
                WriteValue(json, item);
                separator = ",";
            }
            json.Append(']');
        }

        static void WriteString(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char character in text)
            {
                // Escaped, half of a surrogate pair reaches the server and is refused. UTF-8 would quietly replace it.
                if (character < ' ' || char.IsSurrogate(character))
                    json.Append("\\u").Append(((int)character).ToString("x4", CultureInfo.InvariantCulture));
                else if (character == '"' || character == '\\') json.Append('\\').Append(character);
                else json.Append(character);
            }
            json.Append('"');
        }
    }
}
