using System;
using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    /// <summary>The token that calls and subscriptions share. It is renewed once for each refusal.</summary>
    sealed class Tokens
    {
        readonly object gate = new object();
        readonly Func<Task<string>> getToken;
        readonly SynchronizationContext context;
        Task<string> current;

        public Tokens(RankcastOptions options)
        {
            if (options.Token != null && options.GetToken != null)
                throw new ArgumentException("Give either Token or GetToken, not both.");
            getToken = options.GetToken;
            context = options.Context;
            if (getToken == null) current = Task.FromResult(Checked(options.Token));
        }

        public bool CanRenew => getToken != null;

        /// <summary>The token, or null if there is none. Throws what GetToken throws.</summary>
        public async Task<string> CurrentAsync(CancellationToken cancel)
        {
            Task<string> token;
            lock (gate)
            {
                if (current == null || current.IsFaulted) current = Ask();
                token = current;
            }
            try
            {
                return await token.OrCancel(cancel).ConfigureAwait(false);
            }
            catch (OperationCanceledException)
            {
                // A GetToken that never answers must not hold up every later call.
                lock (gate)
                {
                    if (current == token && !token.IsCompleted) current = null;
                }
                throw;
            }
        }

        /// <summary>Forgets a token that the server refused, unless it has been replaced already.</summary>
        public void Refused(string token)
        {
            lock (gate)
            {
                bool isCurrent = current?.Status == TaskStatus.RanToCompletion && current.Result == token;
                if (isCurrent && CanRenew) current = null;
            }
        }

        Task<string> Ask()
        {
            var answer = new TaskCompletionSource<string>(TaskCreationOptions.RunContinuationsAsynchronously);
            SendOrPostCallback ask = async unused =>
            {
                try
                {
                    answer.SetResult(Checked(await getToken()));
                }
                catch (Exception error)
                {
                    answer.SetException(error);
                }
            };
            // The base class posts to the thread pool.
            (context ?? new SynchronizationContext()).Post(ask, null);
            return answer.Task;
        }

        static string Checked(string token)
        {
            if (string.IsNullOrWhiteSpace(token)) return null;
            foreach (char character in token.Trim())
            {
                if (character < ' ' || character > '~')
                    throw new ArgumentException("A key or token must be printable ASCII.");
            }
            return token.Trim();
        }
    }
}
