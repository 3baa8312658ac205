using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    /// <summary>A call, encoded once, so that every attempt sends the same bytes.</summary>
    sealed class Call
    {
        public Call(string method, string path, JsonValue body = null)
        {
            if (!path.StartsWith("/", StringComparison.Ordinal))
                throw new ArgumentException("A path must start with /, as in /v1/boards.");
            // System.Uri would take such a segment as a step along the path, and so call another route.
            if (Regex.IsMatch(path.Split('?')[0], @"/(\.|%2[eE]){1,2}(/|$)"))
                throw new ArgumentException($"A .NET URL cannot hold the id \".\" or \"..\", as {path} does.");
            Method = new HttpMethod(method);
            Path = path;
            Body = body == null ? null : Encoding.UTF8.GetBytes(body.ToString());
        }

        public HttpMethod Method { get; }
        public string Path { get; }
        public byte[] Body { get; }
        public string IdempotencyKey { get; set; }
    }

    /// <summary>Sends calls, and sends them again while the server is busy or out of reach.</summary>
    sealed class HttpCalls : IDisposable
    {
        readonly CancellationTokenSource closing = new CancellationTokenSource();
        readonly HttpClient http;
        readonly string url;
        readonly Tokens tokens;
        readonly TimeSpan timeout;
        readonly TimeSpan retryFor;

        public HttpCalls(string url, Tokens tokens, RankcastOptions options)
        {
            this.url = url;
            this.tokens = tokens;
            timeout = options.Timeout;
            retryFor = options.RetryFor;
            // Following a redirect would turn a report into a GET.
            http = new HttpClient(new HttpClientHandler { AllowAutoRedirect = false });
            http.Timeout = Timeout.InfiniteTimeSpan;
            http.DefaultRequestHeaders.ExpectContinue = false;
        }

        public async Task<Response> SendAsync(Call call, CancellationToken cancel)
        {
            if (closing.IsCancellationRequested) throw new ObjectDisposedException(nameof(RankcastClient));
            using (var either = CancellationTokenSource.CreateLinkedTokenSource(cancel, closing.Token))
            {
                string token = await tokens.CurrentAsync(either.Token).ConfigureAwait(false);
                Response response = await RetryAsync(call, token, either.Token).ConfigureAwait(false);
                if (response.Status != 401 || !tokens.CanRenew) return response;
                tokens.Refused(token);
                token = await tokens.CurrentAsync(either.Token).ConfigureAwait(false);
                return await RetryAsync(call, token, either.Token).ConfigureAwait(false);
            }
        }

        public void Dispose()
        {
            closing.Cancel();
            http.Dispose();
        }

        async Task<Response> RetryAsync(Call call, string token, CancellationToken cancel)
        {
            var backOff = new BackOff();
            Stopwatch clock = Stopwatch.StartNew();
            while (true)
            {
                TimeSpan wait = backOff.Next();
                try
                {
                    Response response = await AttemptAsync(call, token, cancel).ConfigureAwait(false);
                    wait += response.RetryAfter;
                    if (!response.IsBusy || clock.Elapsed + wait > retryFor) return response;
                }
                catch (Exception error) when (IsNetworkError(error) || cancel.IsCancellationRequested)
                {
                    cancel.ThrowIfCancellationRequested();
                    if (IsRefusedTls(error) || clock.Elapsed + wait > retryFor)
                        throw RankcastException.Unreachable(url, error);
                }
                await Task.Delay(wait, cancel).ConfigureAwait(false);
            }
        }

        async Task<Response> AttemptAsync(Call call, string token, CancellationToken cancel)
        {
            using (var attempt = CancellationTokenSource.CreateLinkedTokenSource(cancel))
            using (HttpRequestMessage request = RequestFor(call, token))
            {
                attempt.CancelAfter(timeout);
                try
                {
                    // Mono does not heed the token while it reads the body.
                    return await ExchangeAsync(request, attempt.Token).OrCancel(attempt.Token).ConfigureAwait(false);
                }
                catch (Exception) when (attempt.IsCancellationRequested)
                {
                    throw new TimeoutException($"No answer came within {timeout.TotalSeconds} seconds.");
                }
            }
        }

        HttpRequestMessage RequestFor(Call call, string token)
        {
            var request = new HttpRequestMessage(call.Method, url + call.Path);
            if (token != null) request.Headers.TryAddWithoutValidation("Authorization", "Bearer " + token);
            if (call.IdempotencyKey != null) request.Headers.Add("Idempotency-Key", call.IdempotencyKey);
            if (call.Body == null) return request;
            request.Content = new ByteArrayContent(call.Body);
            request.Content.Headers.ContentType = new MediaTypeHeaderValue("application/json");
            return request;
        }

        async Task<Response> ExchangeAsync(HttpRequestMessage request, CancellationToken cancel)
        {
            using (HttpResponseMessage message = await http.SendAsync(request, cancel).ConfigureAwait(false))
            {
                byte[] body = await message.Content.ReadAsByteArrayAsync().ConfigureAwait(false);
                // Mono takes a connection that closes part of the way through a body as the body's end.
                if (body.Length < message.Content.Headers.ContentLength)
                    throw new IOException("The connection closed before the answer was complete.");
                return new Response
                {
                    Status = (int)message.StatusCode,
                    Body = Encoding.UTF8.GetString(body),
                    RetryAfter = message.Headers.RetryAfter?.Delta ?? TimeSpan.Zero,
                    NextQuery = NextQueryOf(message),
                };
            }
        }

        /// <summary>Only the query is taken: behind a proxy, the server does not know its own address.</summary>
        static string NextQueryOf(HttpResponseMessage message)
        {
            IEnumerable<string> links;
            if (!message.Headers.TryGetValues("Link", out links)) return null;
            Group query = Regex.Match(string.Join(",", links), "(\\?[^>]*)>; *rel=\"next\"").Groups[1];
            return query.Success ? query.Value : null;
        }

        static bool IsNetworkError(Exception error) =>
            error is HttpRequestException || error is WebException || error is IOException
            || error is SocketException || error is TimeoutException;

        /// <summary>Waiting does not mend a certificate.</summary>
        static bool IsRefusedTls(Exception error) =>
            error != null && (error is AuthenticationException || IsRefusedTls(error.InnerException));
    }
}
