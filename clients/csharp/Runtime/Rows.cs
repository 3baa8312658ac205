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

        internal static IReadOnlyList<Row> ListFrom(JsonValue json) => json.RequiredListOf(item => new Row(item));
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
