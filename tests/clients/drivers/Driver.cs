// Lets the tests use the C# client: a command on each line of input, an event on each line of output.
// Reflection turns the client's types to and from JSON here, so that the client's own code for that is what is tested.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Rankcast;
using Match = Rankcast.Match;

/// <summary>Runs what is posted to it on the main thread, as Unity's and Godot's contexts do.</summary>
class MainLoop : SynchronizationContext
{
    public readonly BlockingCollection<Action> Work = new BlockingCollection<Action>();

    public override void Post(SendOrPostCallback callback, object state) => Work.Add(() => callback(state));
}

static class Driver
{
    const BindingFlags Hidden = BindingFlags.Instance | BindingFlags.NonPublic;

    static readonly MainLoop loop = new MainLoop();
    static readonly TextWriter output = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
    static readonly Thread mainThread = Thread.CurrentThread;
    static readonly List<IDisposable> subscriptions = new List<IDisposable>();
    static RankcastClient client;
    static bool polls = true;

    static void Main()
    {
        // A player's device may write numbers and dates in its own way.
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NumberDecimalSeparator = ",";
        culture.NumberFormat.NumberGroupSeparator = ".";
        culture.NumberFormat.NegativeSign = "\u2212";
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = culture;

        Task reading = Task.Run(() =>
        {
            var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
            for (string line; (line = input.ReadLine()) != null;)
            {
                JsonValue command = JsonValue.Parse(line);
                loop.Work.Add(() => Answer(command));
            }
        });
        while (!reading.IsCompleted)
        {
            Action work;
            if (loop.Work.TryTake(out work, 5)) work();
            if (polls) client?.Poll();
        }
        reading.Wait();
    }

    static async void Answer(JsonValue command)
    {
        try
        {
            Emit("value", await Run(command["do"].AsString(), command));
        }
        catch (Exception error)
        {
            EmitError(error is TargetInvocationException ? error.InnerException : error);
        }
    }

    static async Task<object> Run(string action, JsonValue command)
    {
        bool wait = command["wait"].IsTrue();
        switch (action)
        {
            case "connect": Connect(command); return null;
            case "close": client.Dispose(); return null;
            case "polls": polls = command["polls"].AsBool(); return null;
            case "unsubscribe": subscriptions[command["index"].AsInt()].Dispose(); return null;
            case "report": return await client.ReportAsync((Match)Build(typeof(Match), command["match"]), wait);
            case "json": return JsonValue.Parse(command["text"].AsString());
            case "profile":
                var profile = (Profile)Build(typeof(Profile), command["profile"]);
                return await client.SetProfileAsync(command["player_id"].AsString(), profile, wait);
            case "request":
                string method = command["method"].AsString();
                return await client.RequestAsync(method, command["path"].AsString(), command["body"].OrNull());
            case "get":
            case "subscribe":
                MethodInfo make = typeof(Views).GetMethod(Pascal(command["view"].AsString()));
                object view = Invoke(null, make, command["with"]);
                foreach (KeyValuePair<string, JsonValue> step in command["then"].MapOf(named => named))
                    view = Invoke(view, view.GetType().GetMethod(Pascal(step.Key)), step.Value);
                MethodInfo use = typeof(Driver).GetMethod(Pascal(action));
                use = use.MakeGenericMethod(view.GetType().GetGenericArguments());
                return await (Task<object>)use.Invoke(null, new[] { view });
            case "call":
                MethodInfo call = typeof(RankcastClient).GetMethod(Pascal(command["method"].AsString()) + "Async");
                var task = (Task)Invoke(client, call, command["with"]);
                await task;
                return task.GetType().GetProperty("Result").GetValue(task);
            case "read": return Read(TypeNamed(command["type"].AsString()), command["json"]);
            case "write": return Write(Build(TypeNamed(command["type"].AsString()), command["json"]));
            case "fields": return TypeNamed(command["type"].AsString()).GetProperties().Select(FieldName).ToList();
            case "views": return typeof(Views).GetMethods().Where(m => m.IsStatic).Select(m => Snake(m.Name)).ToList();
            default: throw new NotSupportedException(action);
        }
    }

    static void Connect(JsonValue command)
    {
        client?.Dispose();
        subscriptions.Clear();
        bool hasContext = command["context"].IsTrue();
        SynchronizationContext.SetSynchronizationContext(hasContext ? loop : null);
        polls = !hasContext;
        var options = new RankcastOptions { Token = command["token"].StringOrNull() };
        var tokens = new ConcurrentQueue<string>(command["tokens"].Strings());
        if (!command["tokens"].IsNull)
        {
            options.GetToken = () =>
            {
                string token;
                if (hasContext) RequireMainThread();
                if (!tokens.TryDequeue(out token)) throw new InvalidOperationException("No tokens are left.");
                return Task.FromResult(token);
            };
        }
        if (!command["timeout"].IsNull) options.Timeout = Seconds(command["timeout"]);
        if (!command["retry_for"].IsNull) options.RetryFor = Seconds(command["retry_for"]);
        if (!command["silence"].IsNull) options.SilenceTimeout = Seconds(command["silence"]);
        client = new RankcastClient(command["url"].AsString(), options);
        client.StateChanged += state => EmitOnMainThread("state", state.ToString().ToLowerInvariant());
    }

    public static async Task<object> Get<T>(View<T> view) => await client.GetAsync(view);

    public static Task<object> Subscribe<T>(View<T> view)
    {
        subscriptions.Add(client.Subscribe(view, update => EmitOnMainThread("update", update), error =>
        {
            RequireMainThread();
            EmitError(error);
        }));
        return Task.FromResult<object>(null);
    }

    static void RequireMainThread()
    {
        if (Thread.CurrentThread != mainThread) Environment.FailFast("The client called back on another thread.");
    }

    static void EmitOnMainThread(string kind, object value)
    {
        RequireMainThread();
        Emit(kind, value);
    }

    static void EmitError(Exception error)
    {
        var refusal = error as RankcastException;
        JsonValue json = JsonValue.NewObject();
        json["code"] = refusal?.Code ?? error.GetType().Name;
        json["message"] = error.Message;
        json["status"] = Dump(refusal?.Status);
        Emit("error", json);
    }

    static void Emit(string kind, object value)
    {
        JsonValue line = JsonValue.NewObject();
        line[kind] = Dump(value);
        lock (output) output.WriteLine(line.ToString());
    }

    static JsonValue Dump(object value)
    {
        if (value == null || value is JsonValue) return (JsonValue)value ?? JsonValue.Null;
        if (value is string) return (string)value;
        if (value is bool) return (bool)value;
        if (value is DateTimeOffset) return ((DateTimeOffset)value).ToString("o", CultureInfo.InvariantCulture);
        if (value is IConvertible) return Convert.ToDecimal(value);
        JsonValue members = JsonValue.NewObject();
        if (value is IDictionary)
        {
            foreach (DictionaryEntry entry in (IDictionary)value) members[(string)entry.Key] = Dump(entry.Value);
            return members;
        }
        if (value is IEnumerable) return JsonFields.ArrayOf(((IEnumerable)value).Cast<object>(), Dump);
        foreach (PropertyInfo property in value.GetType().GetProperties())
            members[FieldName(property)] = Dump(property.GetValue(value));
        return members;
    }

    static object Build(Type type, JsonValue json)
    {
        type = Nullable.GetUnderlyingType(type) ?? type;
        if (json.IsNull) return null;
        if (type == typeof(JsonValue)) return json;
        if (type == typeof(string)) return json.AsString();
        if (type == typeof(bool)) return json.AsBool();
        if (type == typeof(DateTimeOffset)) return json.AsTime();
        if (type.IsValueType) return Convert.ChangeType(json.AsDecimal(), type);
        if (type == typeof(IEnumerable<string>)) return json.Strings();
        if (type == typeof(Split)) return type.GetMethod(json.Items[0].AsString()).Invoke(null, Second(json));
        object built = new Profile();
        if (type == typeof(Match)) built = new Match("");
        if (type == typeof(Result)) built = new Result("");
        foreach (KeyValuePair<string, JsonValue> member in json.Members)
            Set(built, type.GetProperty(Pascal(member.Key)), member.Value);
        return built;
    }

    static void Set(object target, PropertyInfo property, JsonValue json)
    {
        if (property.CanWrite)
        {
            property.SetValue(target, Build(property.PropertyType, json));
            return;
        }
        object collection = property.GetValue(target);
        Type itemType = property.PropertyType.GetGenericArguments().Last();
        if (json.Kind == JsonKind.Array)
            foreach (JsonValue item in json.Items) ((IList)collection).Add(Build(itemType, item));
        if (json.Kind == JsonKind.Object)
            foreach (var member in json.Members) ((IDictionary)collection)[member.Key] = Build(itemType, member.Value);
    }

    static object Invoke(object target, MethodInfo method, JsonValue named)
    {
        Func<ParameterInfo, object> argument = parameter =>
            named.IsNull ? parameter.DefaultValue
                : Build(parameter.ParameterType, named[Snake(parameter.Name)]) ?? parameter.DefaultValue;
        return method.Invoke(target, method.GetParameters().Select(argument).ToArray());
    }

    static object Read(Type type, JsonValue json)
    {
        object[] arguments = type == typeof(Receipt) ? new object[] { json, false } : new object[] { json };
        return type.GetConstructors(Hidden).Single().Invoke(arguments);
    }

    static object Write(object body) =>
        (body as Profile)?.Json ?? body.GetType().GetMethod("ToJson", Hidden).Invoke(body, null);

    /// <summary>A field that is named as its type, such as a board's `board`, is Name in C#.</summary>
    static string FieldName(PropertyInfo property)
    {
        Type owner = property.DeclaringType;
        bool isRenamed = owner == typeof(Board) || owner == typeof(Period) || owner == typeof(Leaderboard);
        return Snake(isRenamed && property.Name == "Name" ? owner.Name : property.Name);
    }

    static object[] Second(JsonValue pair) => new object[] { pair.Items[1].AsString() };
    static Type TypeNamed(string name) =>
        Type.GetType("Rankcast." + (name == "Event" ? "RankcastEvent" : name), true);
    static TimeSpan Seconds(JsonValue json) => TimeSpan.FromSeconds(json.AsDouble());
    static string Snake(string name) => Regex.Replace(name, "(?<=.)([A-Z])", "_$1").ToLowerInvariant();
    static string Pascal(string name) => Regex.Replace(name, "(?:^|_)(.)", m => m.Groups[1].Value.ToUpperInvariant());
}
