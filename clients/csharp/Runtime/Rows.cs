using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>A player's line in a table. A field that is not set is null, or an empty collection.</summary>
    public class Row
    {
        internal Row(JsonValue json)
        {
            Rank = json["rank"].AsLong();
            PlayerId = json["player_id"].AsString();
            Name = json["name"].AsString();
            Score = json["score"].AsDecimal();
            TieBreakers = json["tie_breakers"].ListOf(item => item.LongOrNull());
            Country = json["country"].StringOrNull();
            Avatar = json["avatar"].StringOrNull();
            Metadata = json["metadata"].OrNull();
            Group = json["group"].StringOrNull();
            TeamId = json["team_id"].StringOrNull();
            Stats = json["stats"].MapOf(stat => stat.LongOrNull());
            Details = json["details"].OrNull();
            Zone = json["zone"].StringOrNull();
            Tier = json["tier"].StringOrNull();
            Cohort = json["cohort"].IntOrNull();
            Played = json["played"].IntOrNull();
            PreviousRank = json["previous_rank"].LongOrNull();
            MatchPoint = json["match_point"].IsTrue();
            Champion = json["champion"].IsTrue();
            Matches = json["matches"].ListOf(match => new MatchScore(match));
        }

        public long Rank { get; }
        public string PlayerId { get; }
        public string Name { get; }

        /// <summary>Exact, digit for digit.</summary>
        public decimal Score { get; }

        /// <summary>In the order of the board's tie-breakers. One that no result has given is null.</summary>
        public IReadOnlyList<long?> TieBreakers { get; }

        public string Country { get; }
        public string Avatar { get; }
        public JsonValue Metadata { get; }
        public string Group { get; }
        public string TeamId { get; }

        /// <summary>By name, the tie-breakers included.</summary>
        public IReadOnlyDictionary<string, long?> Stats { get; }

        /// <summary>Those of the result that makes the standing.</summary>
        public JsonValue Details { get; }

        public string Zone { get; }

        /// <summary>In a league, once the player is placed.</summary>
        public string Tier { get; }

        public int? Cohort { get; }

        /// <summary>In a tournament: how many matches the player has a result in.</summary>
        public int? Played { get; }

        /// <summary>In a tournament: the rank without the last match.</summary>
        public long? PreviousRank { get; }

        public bool MatchPoint { get; }
        public bool Champion { get; }

        /// <summary>A tournament's last matches, oldest first, for a view that was made WithMatches.</summary>
        public IReadOnlyList<MatchScore> Matches { get; }

        internal static IReadOnlyList<Row> ListFrom(JsonValue json) => json.RequiredListOf(item => new Row(item));
    }

    /// <summary>What a player got in one match of a tournament.</summary>
    public sealed class MatchScore
    {
        internal MatchScore(JsonValue json)
        {
            MatchId = json["match_id"].AsString();
            Points = json["points"].DecimalOrNull();
            Placement = json["placement"].LongOrNull();
            Counted = json["counted"].AsBool();
            Provisional = json["provisional"].IsTrue();
            Rank = json["rank"].LongOrNull();
        }

        public string MatchId { get; }
        public decimal? Points { get; }
        public long? Placement { get; }

        /// <summary>False for a discard, and where there are no points.</summary>
        public bool Counted { get; }

        public bool Provisional { get; }

        /// <summary>The player's rank after this match, if that was asked for.</summary>
        public long? Rank { get; }
    }

    /// <summary>A player's row, with their neighbours in rank order.</summary>
    public sealed class PlayerView : Row
    {
        internal PlayerView(JsonValue json) : base(json)
        {
            Players = json["players"].AsLong();
            TopPercent = json["top_percent"].AsDecimal();
            Exact = json["exact"].AsBool();
            RankError = json["rank_error"].LongOrNull();
            Above = ListFrom(json["above"]);
            Below = ListFrom(json["below"]);
        }

        public long Players { get; }
        public decimal TopPercent { get; }
        public bool Exact { get; }

        /// <summary>By how much a rank that is not exact may be off.</summary>
        public long? RankError { get; }

        public IReadOnlyList<Row> Above { get; }
        public IReadOnlyList<Row> Below { get; }
    }
}
