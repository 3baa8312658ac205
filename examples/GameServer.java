import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A game server that plays matches, reports each, and prints where its players then stand. Needs Java 17.
 *
 * <pre>RANKCAST_KEY=$(cat .rankcast/report.key) java examples/GameServer.java 10</pre>
 */
public class GameServer {
    record Player(String id, String name) {}

    static final List<Player> PLAYERS = List.of(
            new Player("p_1", "Ada"), new Player("p_2", "Bashir"), new Player("p_3", "Chiara"),
            new Player("p_4", "Dai"), new Player("p_5", "Efua"), new Player("p_6", "Femi"));
    static final int[] POINTS = {10, 6, 3, 1};
    static final String URL = System.getenv().getOrDefault("RANKCAST_URL", "http://127.0.0.1:8000");
    static final HttpClient CLIENT = HttpClient.newHttpClient();

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int matches = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 10;
        for (int played = 0; played < matches; played++) {
            System.out.println(report(play()));
        }
    }

    /** A match as JSON. The standard library has no JSON; in a real server, use the library that you have. */
    static String play() {
        var finishers = new ArrayList<>(PLAYERS);
        Collections.shuffle(finishers);
        var results = new StringJoiner(",");
        for (int place = 0; place < POINTS.length; place++) {
            Player player = finishers.get(place);
            results.add("{\"player_id\":%s,\"name\":%s,\"points\":%s}"
                    .formatted(quote(player.id()), quote(player.name()), POINTS[place]));
        }
        // The id is made once, when the match ends. However often it is then sent, it counts once.
        return "{\"match_id\":\"%s\",\"results\":[%s]}".formatted(UUID.randomUUID(), results);
    }

    static String quote(String text) {
        var json = new StringBuilder("\"");
        for (char character : text.toCharArray()) {
            boolean plain = character >= ' ' && character != '"' && character != '\\';
            json.append(plain ? String.valueOf(character) : "\\u%04x".formatted((int) character));
        }
        return json.append('"').toString();
    }

    /** Sends the same bytes again while Rankcast is busy or out of reach, for up to a minute. */
    static String report(String match) throws IOException, InterruptedException {
        // Without wait=true, the answer comes as soon as the results are durable, and has no standings.
        HttpRequest request = HttpRequest.newBuilder(URI.create(URL + "/v1/scores?wait=true"))
                .header("Authorization", "Bearer " + System.getenv("RANKCAST_KEY"))
                .header("Content-Type", "application/json")
                .timeout(Duration.ofSeconds(30))
                .POST(HttpRequest.BodyPublishers.ofString(match))
                .build();
        Instant deadline = Instant.now().plusSeconds(60);
        while (true) {
            long waitMillis = ThreadLocalRandom.current().nextLong(1000);
            try {
                HttpResponse<String> response = CLIENT.send(request, HttpResponse.BodyHandlers.ofString());
                int status = response.statusCode();
                if (status < 300) return response.body();
                String problem = "Rankcast answered " + status + ": " + response.body();
                if (status != 429 && status < 500) throw new IllegalStateException(problem);
                waitMillis += 1000 * response.headers().firstValueAsLong("Retry-After").orElse(0);
                throw new IOException(problem);
            } catch (IOException passing) {
                if (Instant.now().isAfter(deadline)) throw passing;
            }
            Thread.sleep(waitMillis);
        }
    }
}
