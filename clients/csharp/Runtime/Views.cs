using System;
using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>Something to read once with GetAsync, or to follow with Subscribe.</summary>
    public sealed class View<T>
    {
        internal View(ApiPath path, Func<JsonValue, T> read, JsonValue players = null)
        {
            Path = path.ToString();
            Read = read;
            Players = players;
        }

        public string Path { get; }
        internal Func<JsonValue, T> Read { get; }

        /// <summary>The ids of a friends view, which are too many for a path.</summary>
        internal JsonValue Players { get; }

        /// <summary>The same view, so many periods before the one that it names.</summary>
        public View<T> Ago(int periods) => With("ago", periods);

        /// <summary>The same view of an earlier revision of a closed period's table. It takes the report key.</summary>
        public View<T> AtRevision(long revision) => With("revision", revision);

        /// <summary>The same view, with a tournament's last matches in each row, and the rank after each.</summary>
        public View<T> WithMatches(int count, bool ranks = false)
        {
            ApiPath path = ApiPath.From(Path).With("matches", count).With("ranks", ranks ? "true" : null);
            return new View<T>(path, Read, Players);
        }

        View<T> With(string parameter, long value) =>
            new View<T>(ApiPath.From(Path).With(parameter, value), Read, Players);
    }

    /// <summary>Ranks within one country, group or team, if the board is split by it.</summary>
    public sealed class Split
    {
        Split(string field, string value)
        {
            Field = field;
            Value = value;
        }

        internal string Field { get; }
        internal string Value { get; }

        public static Split Country(string code) => new Split("country", code);
        public static Split Group(string group) => new Split("group", group);
        public static Split Team(string teamId) => new Split("team_id", teamId);
    }

    /// <summary>The views. A leaderboard is named as in "global", "global:weekly" or "cup:spring".</summary>
    public static class Views
    {
        /// <summary>Up to 1,000 rows, in rank order.</summary>
        public static View<IReadOnlyList<Row>> Top(
            string leaderboard, int limit = 10, long offset = 0, Split split = null)
        {
            ApiPath path = PathOf(leaderboard, "top").With("limit", limit).With(split);
            if (offset != 0) path.With("offset", offset);
            return new View<IReadOnlyList<Row>>(path, Row.ListFrom);
        }

        /// <summary>A player's rank and neighbours, or null while they have no standing.</summary>
        public static View<PlayerView> Player(string leaderboard, string playerId, int around = 5, Split split = null)
        {
            var path = new ApiPath("leaderboards", leaderboard, "players", playerId);
            path.With("around", around).With(split);
            return new View<PlayerView>(path, json => json.IsNull ? null : new PlayerView(json));
        }

        /// <summary>The rows of a player's own cohort in a league, or null until they are placed.</summary>
        public static View<IReadOnlyList<Row>> Cohort(string leaderboard, string playerId)
        {
            var path = new ApiPath("leaderboards", leaderboard, "players", playerId, "cohort");
            return new View<IReadOnlyList<Row>>(path, json => json.IsNull ? null : Row.ListFrom(json));
        }

        /// <summary>A player's profile, and their row on each of up to 20 leaderboards.</summary>
        public static View<PlayerStandings> Standings(string playerId, IEnumerable<string> leaderboards)
        {
            var path = new ApiPath("players", playerId);
            foreach (string leaderboard in leaderboards) path.With("leaderboard", leaderboard);
            return new View<PlayerStandings>(path, json => new PlayerStandings(json));
        }

        /// <summary>Up to 500 players, ranked among themselves.</summary>
        public static View<IReadOnlyList<Row>> Friends(
            string leaderboard, IEnumerable<string> players, Split split = null)
        {
            JsonValue ids = JsonFields.ArrayOf(players, playerId => playerId);
            return new View<IReadOnlyList<Row>>(PathOf(leaderboard, "friends").With(split), Row.ListFrom, ids);
        }

        /// <summary>A leaderboard's full name, title, status and number of players.</summary>
        public static View<Leaderboard> Leaderboard(string leaderboard, Split split = null)
        {
            ApiPath path = new ApiPath("leaderboards", leaderboard).With(split);
            return new View<Leaderboard>(path, json => new Leaderboard(json));
        }

        /// <summary>The countries, groups and teams that have players.</summary>
        public static View<IReadOnlyDictionary<string, IReadOnlyList<string>>> Splits(string leaderboard)
        {
            return new View<IReadOnlyDictionary<string, IReadOnlyList<string>>>(
                PathOf(leaderboard, "splits"), json => json.MapOf(values => values.Strings()));
        }

        static ApiPath PathOf(string leaderboard, string view) => new ApiPath("leaderboards", leaderboard, view);
    }
}
