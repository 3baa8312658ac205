using System;
using System.Collections.Generic;

namespace Rankcast
{
    /// <summary>When a board's scheduled periods start, in its time zone, and how long each lasts.</summary>
    public sealed class Schedule
    {
        internal Schedule(JsonValue json)
        {
            Start = json["start"].AsString();
            Every = json["every"].AsString();
            Lasts = json["lasts"].StringOrNull();
        }

        public string Start { get; }
        public string Every { get; }
        public string Lasts { get; }
    }

    /// <summary>The size of a league's cohorts, its tiers from the lowest, and how many move up and down.</summary>
    public sealed class League
    {
        internal League(JsonValue json)
        {
            Size = json["size"].AsInt();
            Tiers = json["tiers"].Strings();
            Promote = json["promote"].IntOrNull() ?? 0;
            Relegate = json["relegate"].IntOrNull() ?? 0;
        }

        public int Size { get; }
        public IReadOnlyList<string> Tiers { get; }
        public int Promote { get; }
        public int Relegate { get; }
    }

    /// <summary>Something that happened, such as "period.closed". Unity has an Event already.</summary>
    public sealed class RankcastEvent
    {
        internal RankcastEvent(JsonValue json)
        {
            Id = json["id"].AsString();
            Type = json["type"].AsString();
            At = json["at"].AsTime();
            Leaderboard = json["leaderboard"].AsString();
            Data = json["data"];
        }

        public string Id { get; }
        public string Type { get; }
        public DateTimeOffset At { get; }
        public string Leaderboard { get; }
        public JsonValue Data { get; }
    }
}
