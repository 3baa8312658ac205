// Stands in for Unity: enables the guide's script on a main thread that has a SynchronizationContext.
using System;
using System.Collections.Concurrent;
using System.Reflection;
using System.Threading;

namespace UnityEngine
{
    public class MonoBehaviour { }

    public static class Debug
    {
        public static void Log(object message) => Console.WriteLine($"{Thread.CurrentThread.Name}: {message}");
        public static void LogWarning(object message) => Log(message);
    }

    class Engine : SynchronizationContext
    {
        readonly BlockingCollection<Action> work = new BlockingCollection<Action>();

        public override void Post(SendOrPostCallback callback, object state) => work.Add(() => callback(state));

        static void Main()
        {
            var engine = new Engine();
            SetSynchronizationContext(engine);
            Thread.CurrentThread.Name = "main";
            MethodInfo enable = typeof(RankLabel).GetMethod("OnEnable", BindingFlags.Instance | BindingFlags.NonPublic);
            enable.Invoke(new RankLabel(), null);
            foreach (Action action in engine.work.GetConsumingEnumerable()) action();
        }
    }
}
