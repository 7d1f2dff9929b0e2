// Package mask hides secrets in text as it enters holdup. Programs repeat their credentials in errors, events and logs,
// and people paste holdup's answers into tickets.
//
//	mask.Text("dial postgres://shop:hunter2@db") // dial postgres://shop:[redacted]@db
package mask

import (
	"regexp"
	"strings"
)

// Placeholder stands where a secret was.
const Placeholder = "[redacted]"

// forms are the secrets that no name announces. Each is looked for only in text that has its sign. The groups stay.
var forms = []struct {
	sign    string
	pattern *regexp.Regexp
}{
	{"://", regexp.MustCompile(`(://[^\s/:@"']*:)[^\s/"']+(@)`)}, // a password may itself hold an @
	{"://", regexp.MustCompile(`(https?://)[\w.~%+-]{16,}(@)`)},
	{"sig", regexp.MustCompile(`(?i)([?&;][\w.-]*sig(?:nature)?=)(?:\[redacted\]|[^\s&;"'\\]+)`)},
	{"@", regexp.MustCompile(`((?:^|[\s"'=(])[\w.-]+:)[^\s"'/][^\s"']*(@(?:tcp[46]?|unix|cloudsql)?\(|@[a-zA-Z0-9.-]+:\d{2,5}(?:$|[/\s"']))`)},
	{"authorization", regexp.MustCompile(`(?i)(authorization\\?["']?\s*(?:[:=]|=>)\s*\[?\\?["']?(?:bearer|basic|token|digest|negotiate|apikey) +)(?:\[redacted\]|[^\s"'\\,\]]+)`)},
	{"bearer", regexp.MustCompile(`(\b[Bb]earer +)(?:[\w.~+/-]*\d[\w.~+/=-]{3,}|[\w.~+/-]{3,}\d[\w.~+/=-]*|[\w.~+/=-]{20,})`)},
	{"eyj", regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)},
	{"private key", regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).+?(-----END [A-Z ]*PRIVATE KEY-----|$)`)},
}

// Text hides what follows a name such as password or token, the credentials of an address or a header, and private keys.
func Text(text string) string {
	const ofTimestamps = "0123456789-:TZ"
	if !strings.ContainsAny(text, " =:@") && !strings.HasPrefix(text, "eyJ") || strings.TrimLeft(text, ofTimestamps) == "" {
		return text
	}
	lower := strings.ToLower(text)
	for _, form := range forms {
		if strings.Contains(lower, form.sign) {
			text = form.pattern.ReplaceAllString(text, "${1}"+Placeholder+"${2}")
		}
	}
	if !hasStem(lower) {
		return text
	}
	var out strings.Builder
	copied := 0
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && inName(text[end]) {
			end++
		}
		if end-start > 2 && SecretName(text[start:end]) {
			if from, to := valueAfter(text, start, end); from < to {
				out.WriteString(text[copied:from] + Placeholder)
				copied, end = to, to
			}
		}
		start = end + 1
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func inName(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '_' || b == '-' || b == '.'
}

var (
	// assignment has groups for the name's closing quote, the separator, and the three spellings of a value. Quotes may be escaped, as inside JSON.
	assignment = regexp.MustCompile(`^(\\*["'])?(\s*(?:=>|[=:,])[ \t]*| +)(?:\\*"((?:[^"\\]|\\[^"\\])*)|'([^']*)|(\[redacted\]|[^\s"'\\{\[][^\s"'\\]*))`)
	// A log gives a Secret as "namespace/name".
	secretReference = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9.-]+,?$`)
	objectName      = regexp.MustCompile(`^[a-z0-9][a-z0-9./-]*[,.:]?$`)
	// sentence is how an error goes on after "cannot read the token: ".
	sentence      = regexp.MustCompile(`^(?:[A-Za-z][A-Za-z0-9]*:(?:\s|$)|(?:[A-Za-z]+|\d{3}),? +\S|https?://|/|EOF\b|[Uu]nauthorized\b|[Ff]orbidden\b|expired\b|invalid\b)`)
	plainSentence = regexp.MustCompile(`^[a-z]+ [a-z/"]+(?:$|[^\w=:])`)
)

// valueAfter finds the value that the name at text[start:end] is given. The range is empty if there is none, or if it is no secret.
func valueAfter(text string, start, end int) (from, to int) {
	m := assignment.FindStringSubmatchIndex(text[end:])
	if m == nil {
		return 0, 0
	}
	quotedName, quoted, spaced := m[2] >= 0, m[10] < 0, strings.HasSuffix(text[:end+m[5]], " ")
	from, to = end+max(m[6], m[8], m[10]), end+max(m[7], m[9], m[11])
	name, separator, password := text[start:end], strings.TrimSpace(text[end+m[4]:end+m[5]]), isPassword(text[start:end])
	if !quoted && text[from:to] != Placeholder {
		to = from + bareLength(text[from:to], start > 0 && strings.ContainsRune("?&;", rune(text[start-1])))
	}
	value, flag, ofSecret := text[from:to], strings.HasPrefix(name, "-") && (start == 0 || text[start-1] != '/'), !password && strings.HasSuffix(strings.ToLower(name), "secret")
	secret := false
	switch {
	case isSwitch(value), ofSecret && secretReference.MatchString(value):
	case flag:
		secret = separator == "=" || !strings.HasPrefix(value, "-") && (separator != "," || quotedName)
	case separator == "=" || separator == "=>":
		secret = true
	case separator != ":", start > 0 && (text[start-1] == '/' || text[start-1] == ':'):
	case quotedName:
		secret = quoted || !spaced
	case !spaced: // else an address or an image
		secret = password || name != strings.ToLower(name) || strings.Contains(name, "_") || strings.Contains(text[:start], "map[")
	case strings.EqualFold(name, "secret"):
		secret = !objectName.MatchString(value) && !sentence.MatchString(text[from:])
	case password || strings.ContainsAny(name[1:], "_-ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
		secret = quoted || !plainSentence.MatchString(text[from:])
	default:
		secret = quoted || !sentence.MatchString(text[from:])
	}
	if !secret {
		return 0, 0
	}
	return from, to
}

// bareLength leaves out the marks that end a value without quotes. In a query or a connection string, the next pair ends it too.
func bareLength(value string, amongPairs bool) int {
	if rest, hidden := strings.CutPrefix(value, Placeholder); hidden {
		return len(value) - len(rest)
	}
	if at := strings.IndexAny(value, "&;"); amongPairs && at >= 0 {
		return at
	}
	return len(strings.TrimRight(value, ",;)]}"))
}
