using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    static class Cancellation
    {
        /// <summary>Waits for a task that cannot be cancelled itself, but no longer than `cancel` allows.</summary>
        public static async Task<T> OrCancel<T>(this Task<T> task, CancellationToken cancel)
        {
            var cancelled = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
            using (cancel.Register(() => cancelled.TrySetCanceled(cancel)))
            {
                Task<T> first = await Task.WhenAny(task, cancelled.Task).ConfigureAwait(false);
                return await first.ConfigureAwait(false);
            }
        }
    }
}
