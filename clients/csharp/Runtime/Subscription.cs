using System;
using System.Threading;

namespace Rankcast
{
    /// <summary>A whole snapshot of a view.</summary>
    public sealed class Update<T>
    {
        internal Update(JsonValue json, Func<JsonValue, T> read)
        {
            Path = json["path"].AsString();
            Leaderboard = json["leaderboard"].StringOrNull();
            Status = json["status"].AsString();
            Data = read(json["data"]);
        }

        public string Path { get; }

        /// <summary>The board and period. It changes when a window rolls over.</summary>
        public string Leaderboard { get; }

        /// <summary>"live", "updating", "frozen" or "final".</summary>
        public string Status { get; }

        public T Data { get; }
    }

    /// <summary>One caller's interest in a view. Only the newest update or error waits for their thread.</summary>
    sealed class Subscription : IDisposable
    {
        readonly Mailbox mailbox;
        readonly Func<JsonValue, Action> prepareUpdate;
        readonly Action<RankcastException> onError;
        readonly Action<Subscription> onEnd;
        Action newest;
        volatile bool ended;

        /// <param name="prepareUpdate">Reads an update into the call that delivers it.</param>
        public Subscription(
            Mailbox mailbox,
            Func<JsonValue, Action> prepareUpdate,
            Action<RankcastException> onError,
            Action<Subscription> onEnd)
        {
            this.mailbox = mailbox;
            this.prepareUpdate = prepareUpdate;
            this.onError = onError;
            this.onEnd = onEnd;
        }

        public void Update(JsonValue message)
        {
            try
            {
                Offer(prepareUpdate(message));
            }
            catch (Exception error) when (error is FormatException || error is OverflowException)
            {
                Fail(RankcastException.ForeignAnswer(error));
            }
        }

        public void Fail(RankcastException error) => Offer(() => onError(error));

        public void Dispose()
        {
            if (ended) return;
            ended = true;
            onEnd(this);
        }

        void Offer(Action call)
        {
            bool isPosted = Interlocked.Exchange(ref newest, call) != null;
            if (!isPosted) mailbox.Post(Deliver);
        }

        void Deliver()
        {
            Action call = Interlocked.Exchange(ref newest, null);
            if (!ended) call();
        }
    }
}
