package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func describe(r Report) string {
	switch r.Kind {
	case Denied:
		return fmt.Sprint("denied ", r.Gates)
	case Forbidden:
		return fmt.Sprint("forbidden ", *r.Refusal)
	case Quota:
		return "quota " + r.Quota.Name
	case Missing:
		return strings.Join(strings.Fields(fmt.Sprint("missing ", *r.Missing)), " ")
	case Unreachable:
		return fmt.Sprint(r.Call.Failure, " ", r.Call.Addresses)
	}
	return map[Kind]string{Progress: "progress", Block: "block", Error: "error"}[r.Kind]
}

// In each statement, NAME stands for the name of an object or a host.
var statements = map[string]string{
	`secrets "NAME" not found`:                                                                                "missing {secrets NAME }",
	`Pool.example.com \"NAME\" not found`:                                                                     "missing {Pool example.com NAME }",
	`couldn't find key user in Secret shop/NAME`:                                                              "missing {Secret shop NAME user}",
	`pods is forbidden: exceeded quota: NAME, requested: cpu=1`:                                               "quota NAME",
	`admission webhook "NAME" denied the request: no`:                                                         "denied [{1 NAME }]",
	`User "NAME" cannot list resource "pods" in API group ""`:                                                 "forbidden {NAME list pods  }",
	`cannot be deleted while "NAME" uses it`:                                                                  "block",
	`Deletion of "NAME" was triggered`:                                                                        "progress",
	`the disk "NAME" is on fire`:                                                                              "error",
	`dial tcp NAME:5432: connect: connection refused`:                                                         "is refused [NAME:5432]",
	`dial tcp: lookup NAME on 10.96.0.10:53: no such host`:                                                    "finds no such host [NAME]",
	`dial tcp: lookup NAME on 10.96.0.10:53: read udp 10.1.1.1:4->10.96.0.10:53: i/o timeout`:                 "gets no answer from DNS [NAME]",
	`Get "https://NAME/v1": x509: certificate has expired`:                                                    "meets a bad certificate [NAME]",
	`java.net.UnknownHostException: NAME`:                                                                     "finds no such host [NAME]",
	`Connection to NAME:5432 refused. Check the hostname: Connection refused`:                                 "is refused [NAME:5432]",
	`connection to server at "NAME" (10.0.0.4), port 5432 failed: Connection timed out`:                       "times out [NAME:5432]",
	`HTTPConnectionPool(host='NAME', port=80): [Errno 111] Connection refused`:                                "is refused [NAME:80]",
	`Error: getaddrinfo ENOTFOUND NAME`:                                                                       "finds no such host [NAME]",
	`Failed to open TCP connection to NAME:6379 (Connection refused - connect(2))`:                            "is refused [NAME:6379]",
	`HttpRequestException: Name or service not known (NAME:8080)`:                                             "finds no such host [NAME:8080]",
	`error sending request for url (http://NAME:9000/): tcp connect error: Connection refused (os error 111)`: "is refused [NAME:9000]",
	`connect() failed (111: Connection refused) while connecting to upstream, client: 10.1.1.1, server: x, upstream: "http://NAME:80/"`: "is refused [NAME:80]",
}

// Renaming an object, even to words that mean something, never changes the report.
func TestReportsWhateverTheName(t *testing.T) {
	parts := strings.Fields("cleanroom delete failed error waiting blocked pending finalizer missing denied db web x1")
	random := rand.New(rand.NewPCG(1, 2))
	for text, want := range statements {
		for range 40 {
			name := parts[random.IntN(len(parts))] + "-" + parts[random.IntN(len(parts))]
			r := Read(Statement{Text: strings.ReplaceAll(text, "NAME", name), Failed: true})
			if got := strings.ReplaceAll(describe(r), name, "NAME"); got != want {
				t.Fatalf("%s with the name %s: %s, want %s", text, name, got, want)
			}
			if plain := Read(Statement{Text: strings.ReplaceAll(text, "NAME", "a-b"), Failed: true}); plain.Words != r.Words {
				t.Fatalf("%s with the name %s has other words", text, name)
			}
		}
	}
}

func TestSummaryKeepsTheInnermostError(t *testing.T) {
	text := "failed to reconcile: " + strings.Repeat("could not do the next step: ", 30) + "the disk is full"
	for _, short := range []string{Summary(text), Innermost(text)} {
		if !strings.HasSuffix(short, "the disk is full") || len(short) > longestSummary {
			t.Errorf("got %q", short)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range statements {
		f.Add("Failed", text)
	}
	f.Fuzz(func(t *testing.T, label, text string) {
		r := Read(Statement{Label: label, Text: text, Failed: true})
		if r.Kind == Unreachable && r.Call == nil || r.Kind == Missing && r.Missing.Name == "" || len(r.Summary()) > longestSummary || strings.Contains(Signature(label, text), "\n") {
			t.Errorf("%q gives %+v", text, r)
		}
	})
}
