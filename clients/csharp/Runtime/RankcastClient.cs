using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    /// <summary>
    /// Reports results, reads views and subscribes to them. Make one, share it between threads, and dispose of it at
    /// the end. A call that is refused, or gets no answer in time, throws a RankcastException.
    /// </summary>
    public sealed class RankcastClient : IDisposable
    {
        readonly HttpCalls calls;
        readonly Mailbox mailbox;
        readonly PushConnection push;

        /// <param name="token">A viewer token, or on a server a key. Public boards are read without one.</param>
        public RankcastClient(string url, string token = null) : this(url, new RankcastOptions { Token = token }) { }

        public RankcastClient(string url, RankcastOptions options)
        {
            Uri address;
            bool isUrl = Uri.TryCreate(url, UriKind.Absolute, out address);
            if (!isUrl || (address.Scheme != "http" && address.Scheme != "https"))
                throw new ArgumentException("The server's URL must start with http:// or https:// and name a host.");
            if (address.UserInfo + address.Query + address.Fragment != "")
                throw new ArgumentException("The server's URL takes no user, query or fragment. Give a token apart.");
            if (options.Timeout <= TimeSpan.Zero || options.SilenceTimeout <= TimeSpan.Zero)
                throw new ArgumentException("Timeout and SilenceTimeout must be longer than zero.");
            Url = address.AbsoluteUri.TrimEnd('/');
            var tokens = new Tokens(options);
            calls = new HttpCalls(Url, tokens, options);
            mailbox = new Mailbox(options.Context);
            push = new PushConnection(Url, tokens, options.SilenceTimeout, AnnounceState);
        }

        public string Url { get; }

        /// <summary>Of the connection that the first subscription opens.</summary>
        public ConnectionState State => push.State;

        /// <summary>Called on the same thread as updates are.</summary>
        public event Action<ConnectionState> StateChanged;

        /// <summary>Reports a match. With `wait`, returns once it is ranked, or after five seconds.</summary>
        public Task<Receipt> ReportAsync(
            Match match, bool wait = false, CancellationToken cancel = default(CancellationToken))
        {
            return ReportAsync(new[] { match }, wait, cancel);
        }

        /// <summary>Reports several matches, all or none.</summary>
        public Task<Receipt> ReportAsync(
            IEnumerable<Match> matches, bool wait = false, CancellationToken cancel = default(CancellationToken))
        {
            JsonValue body = JsonFields.ArrayOf(matches, match => match.ToJson());
            return LogAsync("POST", new ApiPath("scores"), body, wait, cancel);
        }

        /// <summary>Sets the given fields of a player's profile.</summary>
        public Task<Receipt> SetProfileAsync(
            string playerId, Profile profile, bool wait = false, CancellationToken cancel = default(CancellationToken))
        {
            return LogAsync("PUT", new ApiPath("players", playerId), profile.Json, wait, cancel);
        }

        /// <summary>Reads a view once.</summary>
        public async Task<T> GetAsync<T>(View<T> view, CancellationToken cancel = default(CancellationToken))
        {
            var call = new Call("GET", view.Path);
            if (view.Players != null)
            {
                JsonValue body = JsonValue.NewObject();
                body["players"] = view.Players;
                call = new Call("POST", view.Path, body);
            }
            try
            {
                return await ReadAsync(call, view.Read, cancel).ConfigureAwait(false);
            }
            catch (RankcastException error) when (error.Code == "no_standing")
            {
                return view.Read(JsonValue.Null);
            }
        }

        /// <summary>Up to 20 rows whose names start so, whatever the case and accents. Exact names are first.</summary>
        public Task<IReadOnlyList<Row>> SearchAsync(
            string leaderboard, string name, Split split = null, CancellationToken cancel = default(CancellationToken))
        {
            ApiPath path = new ApiPath("leaderboards", leaderboard, "search").With("name", name).With(split);
            return ReadAsync(new Call("GET", path.ToString()), Row.ListFrom, cancel);
        }

        /// <summary>A player's standing in each period of a board, or of one of its windows, newest first.</summary>
        public Task<IReadOnlyList<PeriodStanding>> HistoryAsync(
            string board,
            string playerId,
            string window = null,
            int limit = 100,
            long offset = 0,
            CancellationToken cancel = default(CancellationToken))
        {
            var path = new ApiPath("boards", board, "players", playerId, "history");
            path.With("window", window).With("limit", limit).With("offset", offset);
            var call = new Call("GET", path.ToString());
            return ReadAsync(call, json => json.RequiredListOf(standing => new PeriodStanding(standing)), cancel);
        }

        /// <summary>Every board, with its rules and periods. The first is the default one.</summary>
        public Task<IReadOnlyList<Board>> BoardsAsync(CancellationToken cancel = default(CancellationToken))
        {
            return ListAsync(new ApiPath("boards"), json => new Board(json), cancel);
        }

        /// <summary>One board's rules and latest periods.</summary>
        public Task<Board> BoardAsync(string board, CancellationToken cancel = default(CancellationToken))
        {
            return ReadAsync(new Call("GET", new ApiPath("boards", board).ToString()), json => new Board(json), cancel);
        }

        /// <summary>Every period of a board that has results, those that began last first.</summary>
        public Task<IReadOnlyList<Period>> PeriodsAsync(
            string board, CancellationToken cancel = default(CancellationToken))
        {
            return ListAsync(new ApiPath("boards", board, "periods"), json => new Period(json), cancel);
        }

        /// <summary>The events that follow the one with this id, or the oldest that are kept, in order.</summary>
        public Task<IReadOnlyList<RankcastEvent>> EventsAsync(
            string after = null, int limit = 100, CancellationToken cancel = default(CancellationToken))
        {
            var call = new Call("GET", new ApiPath("events").With("after", after).With("limit", limit).ToString());
            return ReadAsync(call, json => json.RequiredListOf(item => new RankcastEvent(item)), cancel);
        }

        /// <summary>
        /// Makes any other call of the HTTP API, such as an operator's. Every attempt carries the same
        /// Idempotency-Key, so a retry cannot undo what someone else did in between.
        /// </summary>
        public Task<JsonValue> RequestAsync(
            string method, string path, JsonValue body = null, CancellationToken cancel = default(CancellationToken))
        {
            var call = new Call(method, path, body) { IdempotencyKey = Guid.NewGuid().ToString("N") };
            return ReadAsync(call, json => json, cancel);
        }

        /// <summary>
        /// Calls `onUpdate` with the view now and whenever it changes, until the result is disposed of. The calls are
        /// made on the thread of RankcastOptions.Context, or else by Poll. Errors go by default to standard error.
        /// </summary>
        public IDisposable Subscribe<T>(
            View<T> view, Action<Update<T>> onUpdate, Action<RankcastException> onError = null)
        {
            if (onUpdate == null) throw new ArgumentNullException(nameof(onUpdate));
            Func<JsonValue, Action> prepareUpdate = message =>
            {
                var update = new Update<T>(message, view.Read);
                return () => onUpdate(update);
            };
            Action<RankcastException> warn = error =>
                Console.Error.WriteLine($"Rankcast: {view.Path}: {error.Message}");
            var subscription = new Subscription(
                mailbox, prepareUpdate, onError ?? warn, ended => push.Remove(view.Path, ended));
            push.Add(view.Path, view.Players, subscription);
            return subscription;
        }

        /// <summary>
        /// Hands over, on this thread, the updates that have arrived. If there are none, waits up to `wait` for one.
        /// Call it in the game's loop, unless the client has a Context, as it has in Unity and Godot.
        /// </summary>
        public void Poll(TimeSpan wait = default(TimeSpan)) => mailbox.Poll(wait);

        /// <summary>Ends every subscription, and cancels the calls that are under way.</summary>
        public void Dispose()
        {
            push.Dispose();
            calls.Dispose();
        }

        void AnnounceState(ConnectionState state) => mailbox.Post(() => StateChanged?.Invoke(state));

        async Task<T> ReadAsync<T>(Call call, Func<JsonValue, T> read, CancellationToken cancel)
        {
            Response response = await calls.SendAsync(call, cancel).ConfigureAwait(false);
            return response.Read(read);
        }

        /// <summary>Reads a list to its last page.</summary>
        async Task<IReadOnlyList<T>> ListAsync<T>(ApiPath path, Func<JsonValue, T> read, CancellationToken cancel)
        {
            var items = new List<T>();
            string next = path.ToString();
            while (next != null)
            {
                Response page = await calls.SendAsync(new Call("GET", next), cancel).ConfigureAwait(false);
                items.AddRange(page.Read(json => json.RequiredListOf(read)));
                next = page.NextQuery == null ? null : next.Split('?')[0] + page.NextQuery;
            }
            return items;
        }

        async Task<Receipt> LogAsync(string method, ApiPath path, JsonValue body, bool wait, CancellationToken cancel)
        {
            if (wait) path.With("wait", "true");
            var call = new Call(method, path.ToString(), body);
            Response response = await calls.SendAsync(call, cancel).ConfigureAwait(false);
            return response.Read(json => new Receipt(json, wait && response.Status == 200));
        }
    }
}
