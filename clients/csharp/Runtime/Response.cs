using System;

namespace Rankcast
{
    /// <summary>What came back from one attempt at a call.</summary>
    sealed class Response
    {
        public int Status { get; set; }
        public string Body { get; set; }
        public TimeSpan RetryAfter { get; set; }

        /// <summary>The query of the next page, from its "?", or null on the last.</summary>
        public string NextQuery { get; set; }

        /// <summary>Whether the same request may fare better later.</summary>
        public bool IsBusy => Status == 429 || Status == 502 || Status == 503 || Status == 504;

        /// <summary>The body as its type. Throws a RankcastException if it is an error, or not Rankcast's.</summary>
        public T Read<T>(Func<JsonValue, T> read)
        {
            try
            {
                JsonValue json = JsonValue.Parse(Body);
                if (Status >= 300) throw RankcastException.FromJson(json["error"], Status);
                return read(json);
            }
            catch (Exception error) when (error is FormatException || error is OverflowException)
            {
                throw RankcastException.ForeignAnswer(error, Status);
            }
        }
    }
}
