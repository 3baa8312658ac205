using System;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Rankcast
{
    /// <summary>One WebSocket, which carries whole messages and ends itself when it has been silent too long.</summary>
    sealed class PushSocket : IDisposable
    {
        const int MaxMessageBytes = 16 << 20; // A thousand rows with the largest profiles fit several times over.

        readonly ClientWebSocket socket = new ClientWebSocket();
        readonly byte[] buffer = new byte[16 << 10];
        readonly CancellationTokenSource ending;
        readonly TimeSpan silenceTimeout;
        Task sending = Task.CompletedTask;

        public PushSocket(TimeSpan silenceTimeout, CancellationToken closing)
        {
            this.silenceTimeout = silenceTimeout;
            socket.Options.KeepAliveInterval = TimeSpan.Zero; // The server's heartbeats keep the connection open.
            ending = CancellationTokenSource.CreateLinkedTokenSource(closing);
            ending.CancelAfter(silenceTimeout);
        }

        /// <summary>Cancelled by silence, or by closing the client.</summary>
        public CancellationToken Ending => ending.Token;

        public Task ConnectAsync(Uri address) => socket.ConnectAsync(address, Ending);

        /// <summary>Queues a message behind those before it. Callers take turns.</summary>
        public void Send(JsonValue message)
        {
            sending = SendAfterAsync(sending, Encoding.UTF8.GetBytes(message.ToString()));
        }

        public async Task<string> ReceiveAsync()
        {
            var message = new MemoryStream();
            while (true)
            {
                ending.CancelAfter(silenceTimeout);
                Task<WebSocketReceiveResult> receiving = socket.ReceiveAsync(new ArraySegment<byte>(buffer), Ending);
                WebSocketReceiveResult part = await receiving.OrCancel(Ending).ConfigureAwait(false);
                if (part.MessageType == WebSocketMessageType.Close)
                    throw new IOException($"The server closed the connection with code {(int?)part.CloseStatus}.");
                message.Write(buffer, 0, part.Count);
                if (message.Length > MaxMessageBytes) throw new IOException("A message is larger than any view.");
                if (part.EndOfMessage) return Encoding.UTF8.GetString(message.GetBuffer(), 0, (int)message.Length);
            }
        }

        public void Dispose()
        {
            socket.Abort();
            socket.Dispose();
            ending.Dispose();
        }

        async Task SendAfterAsync(Task earlier, byte[] message)
        {
            await earlier.ConfigureAwait(false);
            try
            {
                var bytes = new ArraySegment<byte>(message);
                await socket.SendAsync(bytes, WebSocketMessageType.Text, true, Ending).ConfigureAwait(false);
            }
            catch (Exception)
            {
                socket.Abort(); // ReceiveAsync then fails too, and the next connection subscribes to everything.
            }
        }
    }
}
