using System;

namespace Rankcast
{
    /// <summary>Waits that double. Each is partly random, so clients cut off together do not return together.</summary>
    sealed class BackOff
    {
        const double FirstSeconds = 0.25;
        const double LongestSeconds = 5;

        // Mono seeds by the clock, which would give the same waits to programs that start together.
        readonly Random random = new Random(Guid.NewGuid().GetHashCode());
        double seconds = FirstSeconds;

        public TimeSpan Next()
        {
            double share = 0.25 + 0.75 * random.NextDouble();
            TimeSpan wait = TimeSpan.FromSeconds(seconds * share);
            seconds = Math.Min(LongestSeconds, seconds * 2);
            return wait;
        }

        public void Reset() => seconds = FirstSeconds;
    }
}
