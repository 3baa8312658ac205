using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>A player's profile, and their row on each of several leaderboards.</summary>
    public sealed class PlayerStandings
    {
        internal PlayerStandings(JsonValue json)
        {
            PlayerId = json["player_id"].AsString();
            Name = json["name"].AsString();
            Country = json["country"].StringOrNull();
            Avatar = json["avatar"].StringOrNull();
            Metadata = json["metadata"].OrNull();
            Standings = json["standings"].MapOf(row => row.IsNull ? null : new Row(row));
        }

        public string PlayerId { get; }
        public string Name { get; }
        public string Country { get; }
        public string Avatar { get; }
        public JsonValue Metadata { get; }

        /// <summary>By leaderboard, as each was asked for. A row is null where the player has no standing.</summary>
        public IReadOnlyDictionary<string, Row> Standings { get; }
    }

    /// <summary>Where a player stands, or finished, in one period.</summary>
    public sealed class PeriodStanding
    {
        internal PeriodStanding(JsonValue json)
        {
            Period = json["period"].AsString();
            Window = json["window"].AsString();
            Rank = json["rank"].AsLong();
            Score = json["score"].AsDecimal();
            Players = json["players"].AsLong();
            Status = json["status"].AsString();
        }

        public string Period { get; }
        public string Window { get; }
        public long Rank { get; }
        public decimal Score { get; }
        public long Players { get; }
        public string Status { get; }
    }
}
