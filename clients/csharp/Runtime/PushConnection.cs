using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    /// <summary>Only while it is Live are the subscribed views up to date.</summary>
    public enum ConnectionState { Connecting, Live, Reconnecting, Closed }

    /// <summary>Keeps one connection for all of a client's subscriptions, and replaces it whenever it fails.</summary>
    sealed class PushConnection : IDisposable
    {
        // A connection that lasted this long resets the back-off; one that flaps does not.
        static readonly TimeSpan Steady = TimeSpan.FromSeconds(5);

        readonly object gate = new object();
        readonly Dictionary<string, WatchedView> views = new Dictionary<string, WatchedView>();
        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly string url;
        readonly Tokens tokens;
        readonly TimeSpan silenceTimeout;
        readonly Action<ConnectionState> onState;
        PushSocket open; // null between connections
        bool started;

        public PushConnection(string url, Tokens tokens, TimeSpan silenceTimeout, Action<ConnectionState> onState)
        {
            this.url = url;
            this.tokens = tokens;
            this.silenceTimeout = silenceTimeout;
            this.onState = onState;
        }

        public ConnectionState State { get; private set; }

        public void Add(string path, JsonValue players, Subscription subscription)
        {
            lock (gate)
            {
                if (State == ConnectionState.Closed) throw new ObjectDisposedException(nameof(RankcastClient));
                WatchedView view = Find(path);
                if (view == null)
                {
                    view = views[path] = new WatchedView(path, players);
                    open?.Send(view.Message("subscribe"));
                }
                else if (view.Players?.ToString() != players?.ToString())
                {
                    throw new InvalidOperationException(
                        $"{path} is already subscribed to with other players. End that subscription first.");
                }
                view.Add(subscription);
                if (!started) Task.Run(() => StayConnectedAsync());
                started = true;
            }
        }

        public void Remove(string path, Subscription subscription)
        {
            lock (gate)
            {
                WatchedView view = Find(path);
                if (view == null || !view.Subscriptions.Remove(subscription) || view.Subscriptions.Count > 0) return;
                views.Remove(path);
                open?.Send(view.Message("unsubscribe"));
            }
        }

        public void Dispose()
        {
            lock (gate)
            {
                open = null;
                foreach (WatchedView view in AllViews())
                {
                    foreach (Subscription subscription in view.Subscriptions.ToArray()) subscription.Dispose();
                }
                SetState(ConnectionState.Closed);
            }
            closing.Cancel();
        }

        async Task StayConnectedAsync()
        {
            var backOff = new BackOff();
            while (!closing.IsCancellationRequested)
            {
                Stopwatch age = Stopwatch.StartNew();
                using (var socket = new PushSocket(silenceTimeout, closing.Token))
                {
                    RankcastException cause = null;
                    try
                    {
                        await ListenAsync(socket).ConfigureAwait(false);
                    }
                    catch (RankcastException error)
                    {
                        cause = error;
                    }
                    catch (Exception error)
                    {
                        bool timedOut = socket.Ending.IsCancellationRequested;
                        Exception reason = timedOut ? new TimeoutException("Nothing was heard in time.") : error;
                        cause = RankcastException.Unreachable(url, reason);
                    }
                    if (State == ConnectionState.Live && age.Elapsed > Steady) backOff.Reset();
                    Lost(cause);
                }
                await Task.Delay(backOff.Next()).ConfigureAwait(false);
            }
        }

        /// <summary>Runs one connection. Returns when it needs a new token, and throws when it fails.</summary>
        async Task ListenAsync(PushSocket socket)
        {
            string token = await TokenAsync(socket.Ending).ConfigureAwait(false);
            await socket.ConnectAsync(new Uri("ws" + url.Substring("http".Length) + "/v1/ws")).ConfigureAwait(false);
            Greet(socket, token);
            while (true)
            {
                string text = await socket.ReceiveAsync().ConfigureAwait(false);
                JsonValue message = JsonValue.Parse(text);
                string type = message["type"].AsString();
                string path = message["path"].StringOrNull();
                RankcastException error = type == "error" ? RankcastException.FromJson(message["error"]) : null;
                lock (gate)
                {
                    if (error?.Code == "unauthorized" && tokens.CanRenew)
                    {
                        Renew(token, path, error);
                        return;
                    }
                    SetState(ConnectionState.Live);
                    if (error != null) Refused(socket, path, error);
                    else if (type == "update") Find(path)?.Update(message, text);
                }
            }
        }

        async Task<string> TokenAsync(CancellationToken cancel)
        {
            try
            {
                return await tokens.CurrentAsync(cancel).ConfigureAwait(false);
            }
            catch (Exception error)
            {
                string cause = cancel.IsCancellationRequested ? "It did not return in time." : error.Message;
                throw new RankcastException("no_token", $"GetToken gave no token. {cause}", null, error);
            }
        }

        void Greet(PushSocket socket, string token)
        {
            JsonValue auth = JsonValue.NewObject();
            auth["type"] = "auth";
            auth["token"] = token;
            lock (gate)
            {
                open = socket;
                if (token != null) socket.Send(auth);
                foreach (WatchedView view in views.Values) socket.Send(view.Message("subscribe"));
            }
        }

        /// <summary>An expiry is mended in silence. The caller hears of it if the next token is refused too.</summary>
        void Renew(string token, string path, RankcastException error)
        {
            tokens.Refused(token);
            foreach (WatchedView view in Concerned(path))
            {
                if (view.TokenWasRenewed) view.Fail(error);
                view.TokenWasRenewed = true;
            }
        }

        void Refused(PushSocket socket, string path, RankcastException error)
        {
            foreach (WatchedView view in Concerned(path)) view.Fail(error);
            bool mayPass = error.Code == "too_many" || error.Code == "internal";
            if (mayPass && path != null) Task.Delay(Steady).ContinueWith(unused => SubscribeAgain(socket, path));
        }

        void SubscribeAgain(PushSocket socket, string path)
        {
            lock (gate)
            {
                WatchedView view = Find(path);
                if (view != null && open == socket) socket.Send(view.Message("subscribe"));
            }
        }

        /// <summary>A view that has data keeps it through an outage. One that has none is told why.</summary>
        void Lost(RankcastException cause)
        {
            lock (gate)
            {
                open = null;
                SetState(ConnectionState.Reconnecting);
                if (cause == null) return;
                foreach (WatchedView view in AllViews())
                {
                    if (!view.HasData) view.Fail(cause);
                }
            }
        }

        void SetState(ConnectionState state)
        {
            if (state == State || State == ConnectionState.Closed) return;
            State = state;
            onState(state);
        }

        WatchedView Find(string path)
        {
            WatchedView view;
            return views.TryGetValue(path, out view) ? view : null;
        }

        List<WatchedView> AllViews() => new List<WatchedView>(views.Values);

        /// <summary>An error without a path, such as a bad token, concerns every view.</summary>
        List<WatchedView> Concerned(string path) => AllViews().FindAll(view => path == null || view.Path == path);
    }
}
