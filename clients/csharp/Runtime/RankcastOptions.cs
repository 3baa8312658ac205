using System;
using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    /// <summary>How a client signs in, waits and hands updates over.</summary>
    public sealed class RankcastOptions
    {
        /// <summary>A viewer token, or on a server a key. Never put a key in a game that players install.</summary>
        public string Token { get; set; }

        /// <summary>Gets a token, in place of Token. It is called again when the server refuses the last one.</summary>
        public Func<Task<string>> GetToken { get; set; }

        /// <summary>
        /// Where updates, errors and GetToken are called. By default that of the thread which makes these options: in
        /// Unity and Godot, the main thread's. Where it is null, updates and errors wait for RankcastClient.Poll.
        /// </summary>
        public SynchronizationContext Context { get; set; } = SynchronizationContext.Current;

        /// <summary>How long one attempt at a call may take.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);

        /// <summary>How long a call is sent again while the server is busy or out of reach.</summary>
        public TimeSpan RetryFor { get; set; } = TimeSpan.FromSeconds(60);

        /// <summary>How long a connection may be silent before it is replaced. Heartbeats come every 15 s.</summary>
        public TimeSpan SilenceTimeout { get; set; } = TimeSpan.FromSeconds(25);
    }
}
