using System;
using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>One period of a board: its size, status and dates.</summary>
    public sealed class Leaderboard
    {
        internal Leaderboard(JsonValue json)
        {
            Name = json["leaderboard"].AsString();
            Title = json["title"].AsString();
            Players = json["players"].AsLong();
            Status = json["status"].AsString();
            StartsAt = json["starts_at"].TimeOrNull();
            EndsAt = json["ends_at"].TimeOrNull();
            Revealed = json["revealed"].IntOrNull();
            Revision = json["revision"].LongOrNull();
            BoardRevision = json["board_revision"].LongOrNull();
            NextStartsAt = json["next_starts_at"].TimeOrNull();
        }

        /// <summary>The API's `leaderboard`, as in "global:2026-10". C# forbids a member named as its class.</summary>
        public string Name { get; }

        public string Title { get; }
        public long Players { get; }

        /// <summary>"live", "updating", "frozen" or "final".</summary>
        public string Status { get; }

        public DateTimeOffset? StartsAt { get; }
        public DateTimeOffset? EndsAt { get; }

        /// <summary>While frozen: how many rows have been revealed from the bottom.</summary>
        public int? Revealed { get; }

        /// <summary>Of a final table. It grows when the table changes.</summary>
        public long? Revision { get; }

        /// <summary>Set once the board's definition has been changed, and different after each change.</summary>
        public long? BoardRevision { get; }

        /// <summary>In a scheduled window: when the next period starts.</summary>
        public DateTimeOffset? NextStartsAt { get; }
    }

    /// <summary>A board's rules and periods.</summary>
    public sealed class Board
    {
        internal Board(JsonValue json)
        {
            Name = json["board"].AsString();
            Title = json["title"].AsString();
            Windows = json["windows"].Strings();
            Season = json["season"].StringOrNull();
            Timezone = json["timezone"].AsString();
            Scoring = json["scoring"].AsString();
            Order = json["order"].AsString();
            Decimals = json["decimals"].AsInt();
            TieBreakers = json["tie_breakers"].Strings();
            Ties = json["ties"].AsString();
            SplitBy = json["split_by"].Strings();
            MinPoints = json["min_points"].AsDecimal();
            MaxPoints = json["max_points"].AsDecimal();
            MaxTotal = json["max_total"].DecimalOrNull();
            ReviewAbove = json["review_above"].DecimalOrNull();
            ApproximateBeyond = json["approximate_beyond"].LongOrNull();
            TeamsOf = json["teams_of"].StringOrNull();
            Delay = json["delay"].AsDouble();
            Private = json["private"].AsBool();
            Format = json["format"].AsString();
            Stats = json["stats"].Strings();
            Points = json["points"].OrNull();
            Zones = json["zones"].ListOf(zone => new Zone(zone));
            CountBest = json["count_best"].LongOrNull();
            Discard = json["discard"].LongOrNull();
            MissedPoints = json["missed_points"].DecimalOrNull();
            MatchPoint = json["match_point"].DecimalOrNull();
            Schedule = json["schedule"].IsNull ? null : new Schedule(json["schedule"]);
            CloseAfter = json["close_after"].StringOrNull();
            AnnounceTop = json["announce_top"].IntOrNull();
            League = json["league"].IsNull ? null : new League(json["league"]);
            Frozen = json["frozen"].AsBool();
            Current = json["current"].MapOf(period => period.AsString());
            Periods = json["periods"].ListOf(period => new Period(period));
            TeamBoards = json["team_boards"].Strings();
            Revision = json["revision"].AsLong();
            Definition = json["definition"];
        }

        /// <summary>The API's `board`.</summary>
        public string Name { get; }

        public string Title { get; }
        public IReadOnlyList<string> Windows { get; }
        public string Season { get; }
        public string Timezone { get; }
        public string Scoring { get; }
        public string Order { get; }
        public int Decimals { get; }
        public IReadOnlyList<string> TieBreakers { get; }
        public string Ties { get; }
        public IReadOnlyList<string> SplitBy { get; }
        public decimal MinPoints { get; }
        public decimal MaxPoints { get; }
        public decimal? MaxTotal { get; }
        public decimal? ReviewAbove { get; }
        public long? ApproximateBeyond { get; }
        public string TeamsOf { get; }

        /// <summary>In seconds.</summary>
        public double Delay { get; }

        public bool Private { get; }

        /// <summary>"number", or "time" where scores are seconds.</summary>
        public string Format { get; }

        public IReadOnlyList<string> Stats { get; }

        /// <summary>The table of points: a list under "placement", and a number for each stat.</summary>
        public JsonValue Points { get; }

        public IReadOnlyList<Zone> Zones { get; }
        public long? CountBest { get; }
        public long? Discard { get; }
        public decimal? MissedPoints { get; }
        public decimal? MatchPoint { get; }
        public Schedule Schedule { get; }
        public string CloseAfter { get; }
        public int? AnnounceTop { get; }
        public League League { get; }
        public bool Frozen { get; }

        /// <summary>The current period of each window.</summary>
        public IReadOnlyDictionary<string, string> Current { get; }

        /// <summary>The hundred that began last.</summary>
        public IReadOnlyList<Period> Periods { get; }

        public IReadOnlyList<string> TeamBoards { get; }
        public long Revision { get; }

        /// <summary>The keys that were given for it, as a PUT takes them.</summary>
        public JsonValue Definition { get; }
    }

    /// <summary>A named part of a table. Only the limits that it has are set.</summary>
    public sealed class Zone
    {
        internal Zone(JsonValue json)
        {
            Name = json["name"].AsString();
            Top = json["top"].LongOrNull();
            TopPercent = json["top_percent"].DecimalOrNull();
            Bottom = json["bottom"].LongOrNull();
            MinScore = json["min_score"].DecimalOrNull();
            MaxScore = json["max_score"].DecimalOrNull();
        }

        public string Name { get; }
        public long? Top { get; }
        public decimal? TopPercent { get; }
        public long? Bottom { get; }
        public decimal? MinScore { get; }
        public decimal? MaxScore { get; }
    }

    /// <summary>A period that has results.</summary>
    public sealed class Period
    {
        internal Period(JsonValue json)
        {
            Name = json["period"].AsString();
            Window = json["window"].AsString();
            Status = json["status"].AsString();
        }

        /// <summary>The API's `period`.</summary>
        public string Name { get; }

        public string Window { get; }
        public string Status { get; }
    }
}
