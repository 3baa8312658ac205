// A game server that plays matches, reports each, and tells its winner where they stand.
//
//	RANKCAST_KEY=$(cat .rankcast/report.key) go run examples/game_server.go -matches 10
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand"
	"net/http"
	"os"
	"strconv"
	"time"
)

type Result struct {
	PlayerID string `json:"player_id"`
	Name     string `json:"name"`
	Points   int64  `json:"points"`
}

type Match struct {
	MatchID string   `json:"match_id"`
	Results []Result `json:"results"`
}

type Row struct {
	Rank     int64       `json:"rank"`
	PlayerID string      `json:"player_id"`
	Name     string      `json:"name"`
	Score    json.Number `json:"score"` // A float64 would round a large score.
}

type Receipt struct {
	Standings []Row `json:"standings"`
}

var (
	names  = []string{"Ada", "Bashir", "Chiara", "Dai", "Efua", "Femi"}
	random = rand.New(rand.NewSource(time.Now().UnixNano()))
	client = http.Client{Timeout: 30 * time.Second}
)

func play() Match {
	// The id is made once, when the match ends. However often it is then sent, it counts once.
	match := Match{MatchID: fmt.Sprintf("%x-%x", time.Now().UnixNano(), random.Uint64())}
	finishers := random.Perm(len(names))
	for place, points := range []int64{10, 6, 3, 1} {
		player := finishers[place]
		match.Results = append(match.Results, Result{fmt.Sprint("p_", player+1), names[player], points})
	}
	return match
}

// post makes one attempt. Without wait=true it would return as soon as the results are durable.
func post(url string, body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequest("POST", url+"/v1/scores?wait=true", bytes.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("RANKCAST_KEY"))
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return response, answer, err
}

// report sends the same bytes again while Rankcast is busy or out of reach, for up to a minute.
func report(url string, match Match) (Receipt, error) {
	var receipt Receipt
	body, err := json.Marshal(match)
	if err != nil {
		return receipt, err
	}
	for deadline := time.Now().Add(time.Minute); ; {
		wait := time.Duration(random.Int63n(int64(time.Second)))
		response, answer, err := post(url, body)
		if err == nil {
			if response.StatusCode < 300 {
				err = json.Unmarshal(answer, &receipt)
				return receipt, err
			}
			err = fmt.Errorf("Rankcast answered %d: %s", response.StatusCode, answer)
			if response.StatusCode != 429 && response.StatusCode < 500 {
				return receipt, err
			}
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
			wait += time.Duration(seconds) * time.Second
		}
		if time.Now().After(deadline) {
			return receipt, err
		}
		time.Sleep(wait)
	}
}

func main() {
	matches := flag.Int("matches", 10, "how many matches to play")
	flag.Parse()
	url := os.Getenv("RANKCAST_URL")
	if url == "" {
		url = "http://127.0.0.1:8000"
	}
	for played := 0; played < *matches; played++ {
		match := play()
		receipt, err := report(url, match)
		if err != nil {
			log.Fatal(err)
		}
		for _, row := range receipt.Standings {
			if row.PlayerID == match.Results[0].PlayerID {
				fmt.Printf("%s wins, and is number %d with %s points\n", row.Name, row.Rank, row.Score)
			}
		}
	}
}
