using System;
using System.Globalization;
using System.Text;

namespace Rankcast
{
    /// <summary>Reads JSON text. Unity, Godot and .NET share no JSON library that works without reflection.</summary>
    sealed class JsonParser
    {
        const int MaxDepth = 128; // A stack overflow cannot be caught, so deeper text is refused.
        const string Escapes = "\"\\/bfnrt";
        const string Escaped = "\"\\/\b\f\n\r\t";

        readonly string text;
        int position;

        JsonParser(string text)
        {
            this.text = text;
        }

        public static JsonValue Parse(string text)
        {
            var parser = new JsonParser(text);
            JsonValue value = parser.ReadValue(0);
            parser.SkipSpace();
            if (parser.position < text.Length) throw parser.Expected("the end");
            return value;
        }

        JsonValue ReadValue(int depth)
        {
            if (depth > MaxDepth) throw Expected($"at most {MaxDepth} levels of nesting");
            if (TakeToken("{")) return ReadObject(depth);
            if (TakeToken("[")) return ReadArray(depth);
            if (TakeToken("\"")) return ReadString();
            if (TakeToken("true")) return true;
            if (TakeToken("false")) return false;
            if (TakeToken("null")) return JsonValue.Null;
            return ReadNumber();
        }

        JsonValue ReadObject(int depth)
        {
            JsonValue members = JsonValue.NewObject();
            if (TakeToken("}")) return members;
            do
            {
                RequireToken("\"");
                string name = ReadString();
                RequireToken(":");
                members[name] = ReadValue(depth + 1);
            } while (TakeToken(","));
            RequireToken("}");
            return members;
        }

        JsonValue ReadArray(int depth)
        {
            JsonValue items = JsonValue.NewArray();
            if (TakeToken("]")) return items;
            do
            {
                items.Add(ReadValue(depth + 1));
            } while (TakeToken(","));
            RequireToken("]");
            return items;
        }

        /// <summary>Reads from after the opening quote.</summary>
        string ReadString()
        {
            var characters = new StringBuilder();
            while (!TakeOneOf("\""))
            {
                if (position == text.Length || text[position] < ' ') throw Expected("a closing quote");
                characters.Append(TakeOneOf("\\") ? ReadEscape() : text[position++]);
            }
            return characters.ToString();
        }

        char ReadEscape()
        {
            if (TakeOneOf(Escapes)) return Escaped[Escapes.IndexOf(text[position - 1])];
            if (!TakeOneOf("u")) throw Expected("an escape");
            for (int digit = 0; digit < 4; digit++)
            {
                if (!TakeOneOf("0123456789abcdefABCDEF")) throw Expected("four hexadecimal digits");
            }
            string code = text.Substring(position - 4, 4);
            return (char)int.Parse(code, NumberStyles.HexNumber, CultureInfo.InvariantCulture);
        }

        JsonValue ReadNumber()
        {
            int start = position;
            TakeOneOf("-");
            if (!TakeOneOf("0")) RequireDigits();
            if (TakeOneOf(".")) RequireDigits();
            if (TakeOneOf("eE"))
            {
                TakeOneOf("+-");
                RequireDigits();
            }
            return new JsonValue(JsonKind.Number, text.Substring(start, position - start));
        }

        void RequireDigits()
        {
            int start = position;
            while (TakeOneOf("0123456789")) { }
            if (position == start) throw Expected("a value");
        }

        void RequireToken(string token)
        {
            if (!TakeToken(token)) throw Expected(token);
        }

        bool TakeToken(string token)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, position, token, 0, token.Length) != 0) return false;
            position += token.Length;
            return true;
        }

        bool TakeOneOf(string characters)
        {
            if (position == text.Length || characters.IndexOf(text[position]) < 0) return false;
            position++;
            return true;
        }

        void SkipSpace()
        {
            while (TakeOneOf(" \t\r\n")) { }
        }

        FormatException Expected(string what) =>
            new FormatException($"This is not JSON: expected {what} at character {position + 1}.");
    }
}
