using System;
using System.Collections.Generic;
using System.Globalization;

namespace Rankcast
{
    /// <summary>A match to report. Make its id once: however often it is then sent, it counts once.</summary>
    public sealed class Match
    {
        public Match(string matchId, params Result[] results)
        {
            MatchId = matchId;
            Results = new List<Result>(results);
        }

        public string MatchId { get; set; }
        public List<Result> Results { get; }

        /// <summary>By default the first board.</summary>
        public string Board { get; set; }

        public string Season { get; set; }

        /// <summary>By default the time at which the server receives it.</summary>
        public DateTimeOffset? OccurredAt { get; set; }

        /// <summary>In a tournament: a number that grows while the match is on. Leave it null at the end.</summary>
        public long? Provisional { get; set; }

        internal JsonValue ToJson()
        {
            JsonValue json = JsonValue.NewObject();
            json["match_id"] = MatchId;
            json["results"] = JsonFields.ArrayOf(Results, result => result.ToJson());
            json.SetIfGiven("board", Board);
            json.SetIfGiven("season", Season);
            json.SetIfGiven("occurred_at", OccurredAt?.ToString("o", CultureInfo.InvariantCulture));
            if (Provisional.HasValue) json["provisional"] = Provisional.Value;
            return json;
        }
    }

    /// <summary>One player's points in a match. The profile fields that are set update the player's profile.</summary>
    public sealed class Result
    {
        public Result(string playerId, decimal? points = null)
        {
            PlayerId = playerId;
            Points = points;
        }

        public string PlayerId { get; set; }

        /// <summary>May be null where the board has a table of points.</summary>
        public decimal? Points { get; set; }

        public Dictionary<string, long> TieBreakers { get; } = new Dictionary<string, long>();
        public Dictionary<string, long> Stats { get; } = new Dictionary<string, long>();

        /// <summary>The finishing place, from 1.</summary>
        public int? Placement { get; set; }

        /// <summary>An object of up to 1 KiB, such as a replay's link.</summary>
        public JsonValue Details { get; set; }

        public string Name { get; set; }
        public string Avatar { get; set; }
        public string Country { get; set; }
        public JsonValue Metadata { get; set; }
        public string Group { get; set; }
        public string TeamId { get; set; }
        public string TeamName { get; set; }
        public string TeamAvatar { get; set; }

        internal JsonValue ToJson()
        {
            JsonValue json = JsonValue.NewObject();
            json["player_id"] = PlayerId;
            if (Points.HasValue) json["points"] = Points.Value;
            json.SetIfGiven("tie_breakers", JsonFields.ObjectOf(TieBreakers));
            json.SetIfGiven("stats", JsonFields.ObjectOf(Stats));
            if (Placement.HasValue) json["placement"] = (long)Placement.Value;
            json.SetIfGiven("details", Details);
            json.SetIfGiven("name", Name);
            json.SetIfGiven("avatar", Avatar);
            json.SetIfGiven("country", Country);
            json.SetIfGiven("metadata", Metadata);
            json.SetIfGiven("group", Group);
            json.SetIfGiven("team_id", TeamId);
            json.SetIfGiven("team_name", TeamName);
            json.SetIfGiven("team_avatar", TeamAvatar);
            return json;
        }
    }

    /// <summary>Changes to a player's profile. A field that is never set stays as it is; null clears one.</summary>
    public sealed class Profile
    {
        internal readonly JsonValue Json = JsonValue.NewObject();

        public string Name { get { return Json["name"].StringOrNull(); } set { Json["name"] = value; } }
        public string Avatar { get { return Json["avatar"].StringOrNull(); } set { Json["avatar"] = value; } }
        public string Country { get { return Json["country"].StringOrNull(); } set { Json["country"] = value; } }
        public JsonValue Metadata { get { return Json["metadata"].OrNull(); } set { Json["metadata"] = value; } }
    }

    /// <summary>The answer to a report: its results are durable.</summary>
    public sealed class Receipt
    {
        internal Receipt(JsonValue json, bool ranked)
        {
            Accepted = json["accepted"].AsInt();
            Standings = json["standings"].ListOf(row => new Row(row));
            NotCounted = json["not_counted"].ListOf(result => new NotCounted(result));
            Ranked = ranked;
        }

        public int Accepted { get; }

        /// <summary>The reported players' rows, if the report was waited for.</summary>
        public IReadOnlyList<Row> Standings { get; }

        /// <summary>The results that add nothing to a leaderboard that they were meant for.</summary>
        public IReadOnlyList<NotCounted> NotCounted { get; }

        /// <summary>Whether the report was waited for, and ranked in time.</summary>
        public bool Ranked { get; }
    }

    /// <summary>A reported result that does not count, and why.</summary>
    public sealed class NotCounted
    {
        internal NotCounted(JsonValue json)
        {
            MatchId = json["match_id"].AsString();
            PlayerId = json["player_id"].AsString();
            Reason = json["reason"].AsString();
        }

        public string MatchId { get; }
        public string PlayerId { get; }

        /// <summary>"repeat", "held", "voided", "replaced", "closed" or "overflow".</summary>
        public string Reason { get; }
    }
}
