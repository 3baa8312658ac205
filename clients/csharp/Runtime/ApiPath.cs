using System;
using System.Globalization;
using System.Text;

namespace Rankcast
{
    /// <summary>Builds a path under /v1, in which any id stays one segment or one parameter.</summary>
    sealed class ApiPath
    {
        readonly StringBuilder path = new StringBuilder("/v1");
        char separator = '?';

        public ApiPath(params string[] segments)
        {
            foreach (string segment in segments)
            {
                if (string.IsNullOrEmpty(segment))
                    throw new ArgumentException($"The name or id that follows {path}/ is empty.");
                path.Append('/').Append(Uri.EscapeDataString(segment).Replace("%3A", ":"));
            }
        }

        /// <summary>One that goes on from a path which was built before.</summary>
        public static ApiPath From(string built)
        {
            var copy = new ApiPath { separator = built.IndexOf('?') < 0 ? '?' : '&' };
            copy.path.Clear().Append(built);
            return copy;
        }

        /// <summary>Adds a parameter, unless its value is null.</summary>
        public ApiPath With(string name, string value)
        {
            if (value == null) return this;
            path.Append(separator).Append(name).Append('=').Append(Uri.EscapeDataString(value));
            separator = '&';
            return this;
        }

        public ApiPath With(string name, long? value) => With(name, value?.ToString(CultureInfo.InvariantCulture));
        public ApiPath With(Split split) => split == null ? this : With(split.Field, split.Value);
        public override string ToString() => path.ToString();
    }
}
