using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>One path and its subscriptions. It passes on only what differs from what they last got.</summary>
    sealed class WatchedView
    {
        JsonValue lastUpdate;
        string lastText;
        RankcastException lastError;

        public WatchedView(string path, JsonValue players)
        {
            Path = path;
            Players = players;
        }

        public string Path { get; }
        public JsonValue Players { get; }
        public List<Subscription> Subscriptions { get; } = new List<Subscription>();
        public bool HasData => lastUpdate != null;

        /// <summary>Whether the token was renewed since the last update, so that a refusal is not an expiry.</summary>
        public bool TokenWasRenewed { get; set; }

        public void Add(Subscription subscription)
        {
            Subscriptions.Add(subscription);
            if (lastError != null) subscription.Fail(lastError);
            else if (HasData) subscription.Update(lastUpdate);
        }

        public void Update(JsonValue message, string text)
        {
            TokenWasRenewed = false;
            if (text == lastText && lastError == null) return;
            lastUpdate = message;
            lastText = text;
            lastError = null;
            foreach (Subscription subscription in Subscriptions.ToArray()) subscription.Update(message);
        }

        public void Fail(RankcastException error)
        {
            if (error.Code == lastError?.Code) return;
            lastError = error;
            foreach (Subscription subscription in Subscriptions.ToArray()) subscription.Fail(error);
        }

        public JsonValue Message(string type)
        {
            JsonValue message = JsonValue.NewObject();
            message["type"] = type;
            message["path"] = Path;
            if (type == "subscribe") message.SetIfGiven("players", Players);
            return message;
        }
    }
}
