using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Rankcast
{
    /// <summary>Carries calls from the network's threads to the caller's: through its context, or else Poll.</summary>
    sealed class Mailbox
    {
        readonly BlockingCollection<Action> waiting = new BlockingCollection<Action>();
        readonly SynchronizationContext context;

        public Mailbox(SynchronizationContext context)
        {
            this.context = context;
        }

        public void Post(Action call)
        {
            if (context == null) waiting.Add(call);
            else context.Post(unused => call(), null);
        }

        /// <summary>Makes the calls that are waiting. Those that arrive meanwhile wait, so that a frame ends.</summary>
        public void Poll(TimeSpan wait)
        {
            Action call;
            if (!waiting.TryTake(out call, wait)) return;
            int others = waiting.Count;
            call();
            for (; others > 0 && waiting.TryTake(out call); others--) call();
        }
    }
}
