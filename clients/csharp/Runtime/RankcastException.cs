using System;

namespace Rankcast
{
    /// <summary>Rankcast refused a call or a subscription, or could not be reached.</summary>
    public sealed class RankcastException : Exception
    {
        internal RankcastException(string code, string message, int? status = null, Exception cause = null)
            : base(message, cause)
        {
            Code = code;
            Status = status;
        }

        /// <summary>
        /// The server's error code; "unreachable" if no answer came, in which case the call may have taken effect;
        /// "http_error" if something other than Rankcast answered; or on a subscription "no_token" if GetToken failed.
        /// </summary>
        public string Code { get; }

        /// <summary>The HTTP status, if the error came over HTTP.</summary>
        public int? Status { get; }

        internal static RankcastException FromJson(JsonValue error, int? status = null) =>
            new RankcastException(error["code"].AsString(), error["message"].AsString(), status);

        internal static RankcastException Unreachable(string url, Exception cause)
        {
            string message = $"Cannot reach {url}: {cause.GetBaseException().Message}";
            return new RankcastException("unreachable", message, null, cause);
        }

        internal static RankcastException ForeignAnswer(Exception cause, int? status = null)
        {
            string answer = status == null ? "The answer" : $"The answer, with status {status},";
            string message = $"{answer} is not one of Rankcast's. Check the server's URL. {cause.Message}";
            return new RankcastException("http_error", message, status, cause);
        }
    }
}
