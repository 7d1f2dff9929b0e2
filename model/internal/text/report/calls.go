package report

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file reads failed calls, as the common runtimes print them. It goes by the operating system's words for the
// failure, which all of them pass on, and takes the address that stands nearest.

// Failure is how a call failed.
type Failure string

// The failures, worded to follow "the call".
const (
	Refused        Failure = "is refused"
	TimedOut       Failure = "times out"
	NoSuchHost     Failure = "finds no such host"
	ResolverFails  Failure = "gets no answer from DNS"
	BadCertificate Failure = "meets a bad certificate"
	// Unavailable is an answer of HTTP that says that nothing behind it can serve.
	Unavailable Failure = "is answered with unavailable"
	// NoAnswer is a failure to connect that is not described any further.
	NoAnswer Failure = "fails"
)

// Address is a host, by name or IP, and a port. Either may be unknown.
type Address struct {
	Host string `json:"host"`
	Port int    `json:"port,omitempty"`
}

func (a Address) String() string {
	if a.Port == 0 {
		return a.Host
	} else if strings.Contains(a.Host, ":") {
		return "[" + a.Host + "]:" + strconv.Itoa(a.Port)
	}
	return a.Host + ":" + strconv.Itoa(a.Port)
}

// IP returns the host as an address, which is not valid where the host is a name.
func (a Address) IP() netip.Addr {
	ip, _ := netip.ParseAddr(a.Host)
	return ip
}

// Local reports whether the address leads back to the caller itself.
func (a Address) Local() bool {
	return a.Host == "localhost" || a.IP().IsLoopback() || a.IP().IsUnspecified()
}

// Call is a call that failed. Addresses are those that the error gives, the nearest to the failure first.
type Call struct {
	Failure   Failure
	Addresses []Address
}

// failures are tried in order, the most exact first.
var failures = []struct {
	failure Failure
	*regexp.Regexp
}{
	{ResolverFails, regexp.MustCompile(`(?i)lookup \S+(?: on \S+)?: (?:read|dial|write|i/o timeout|server misbehaving)|temporary failure in name resolution|\beai_again\b|` +
		`resolving timed out|could not be resolved \(110|no servers could be reached|could not contact dns|timeout while contacting dns|\[errno -3\]|dns ?(?:query |request )?time(?:d ?)?out`)},
	{NoSuchHost, regexp.MustCompile(`(?i)no such host|name or service not known|\benotfound\b|unknown ?host|could not (?:resolve|translate) host|host not found|nodename nor servname|` +
		`name does not resolve|no address associated|nxdomain|bad address|(?:failed|unable) to (?:lookup address|resolve (?:host|address|'))|(?:name|dns) resol(?:ution|ver) (?:failed|error)|could not be resolved|` +
		`produced zero addresses|getaddrinfo|can't resolve|no resolvable|unknown (?:mysql )?server host`)},
	{BadCertificate, regexp.MustCompile(`(?i)\bx509: |certificate[ _]verify[ _]failed|pkix path|self[- ]signed certificate|certificate has expired|unable to (?:get local issuer|verify the first) certificate`)},
	{Refused, regexp.MustCompile(`(?i)connection ?(?:to \S+ )?refused|\beconnrefused\b|actively refused|no route to host|\be(?:host|net)unreach\b|(?:network|host) is unreachable|connect: operation not permitted|no live upstreams`)},
	{TimedOut, regexp.MustCompile(`(?i)i/o timeout|(?:connect(?:ion)?|operation|upstream|dial)(?: to \S+| attempt)? (?:has )?timed? ?out|\betimedout\b|connect(?:ion)?timeout|timeout (?:expired|connecting)|timed out (?:connecting|while)|` +
		`(?:dial|connect|get "|post ").*deadline exceeded|client\.timeout exceeded|failed to open tcp connection|server ?selection ?time|port \d+ failed: timeout`)},
	{Unavailable, regexp.MustCompile(`(?i)\bcode\W{1,3}50[234]\b|\b50[234]\W{1,3}(?:bad gateway|service (?:temporarily )?unavailable|gateway time)`)},
	{NoAnswer, regexp.MustCompile(`(?i)(?:(?:can(?:no|')t|could ?n[o']t|unable to|failed to|error(?: \d+)?) (?:\w+ )?(?:connect(?:ing|ion)?|reach)\b|communications link failure|connection (?:attempt )?(?:failed|error)|` +
		`could not be established|nobrokersavailable|(?:out of|no) (?:available )?brokers|no reachable servers|no healthy upstream|failed to establish|\bto connect\b|connect(?:ion)?(?:exception|error))`)},
}

const (
	label    = `[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?`
	hostName = `(` + label + `(?:\.` + label + `)*)\.?`
	quote    = `\\*["'` + "`" + `]?`
	port     = `(\d{2,5})\b`
)

// addressForms each have a group for the host, and one for the port.
var addressForms = []*regexp.Regexp{
	regexp.MustCompile(`[a-z0-9]://(?:[^\s/@"']*@)?` + hostName + `(?::` + port + `)?`),
	regexp.MustCompile(`\[(?:::ffff:)?([0-9a-fA-F:.]{3,})\]:` + port),
	regexp.MustCompile(`(?i)\b(?:host(?:name)?|server|address|addr)(?: at| name| on)?[=: ]+` + quote + hostName + quote + `(?: \([\d.]+\))?[,;]? ?(?:and )?port[=: ]+` + port),
	regexp.MustCompile(`(?i)\b(?:to|for) ` + quote + hostName + quote + `,? (?:on )?port ` + port),
	regexp.MustCompile(`\(['"]` + hostName + `['"], ` + port + `\)`),
	regexp.MustCompile(`(?:^|[\s"'=(,\[@<]|dns:///)` + hostName + `(?:/(?:[\d.]+|<unresolved>))?:` + port),
	regexp.MustCompile(`/([\d.]{7,}):` + port),
	regexp.MustCompile(`(?:(?:\blookup|ENOTFOUND|EAI_AGAIN|getaddrinfo for|(?:Unknown|NoRouteTo)Host\w*:|resolution failed for|(?i:(?:resolve|unknown) host:?|bad address|can't resolve|can't find))` +
		` ` + quote + `|(?i:host(?: name)?|server on|in upstream|resolve) \\*["'])` + hostName + `()`),
	regexp.MustCompile(`(?:^|\s)` + hostName + `(?: could not be resolved|: (?:Name or service|Temporary failure|Name does not))()`),
}

var (
	// notCalled is the resolver, the caller's own end of a connection, and what nginx says of its client.
	notCalled = regexp.MustCompile(`(?: (?:on|dial udp) [\d.]+:53\b|[\d.]+:\d+->(?:[\d.]+:53\b)?|(?:client|server|host|referrer): "?[^\s,]+(?:,|"$|$))`)
	// sourceFile is where a program says that it stood, or the class of its error.
	sourceFile = regexp.MustCompile(`\.(?:go|java|py|js|mjs|ts|rb|rs|cs|php|kt|scala|exs?|erl|cc?|cpp|lua)$|^[\d-]+T?\d*$|^node$|(?:Exception|Error)$`)
)

// signs spare most statements the expressions: every failure's wording has one of them.
var signs = []string{"connect", "conn", "host", "resol", "time", "lookup", "certificate", "x509", "pkix", "reach", "addr", "eai_", "enotfound", "dns", "name", "deadline", "broker", "upstream", "link", "nxdomain", "establish", "refused", "errno", "502", "503", "504"}

func callIn(text string) *Call {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) }) {
		return nil
	}
	for _, f := range failures {
		// In an access log, such an answer is the program's own.
		if at := f.FindStringIndex(text); at != nil && (f.failure != Unavailable || !strings.Contains(text, " HTTP/")) {
			return &Call{f.failure, addressesNear(text, at[0])}
		}
	}
	return nil
}

func addressesNear(text string, position int) (addresses []Address) {
	const most = 6
	if strings.Contains(text, "upstream") || strings.Contains(text, ":53") || strings.Contains(text, "->") {
		text = notCalled.ReplaceAllStringFunc(text, func(part string) string { return strings.Repeat(" ", len(part)) })
	}
	distances := map[Address]int{}
	for _, form := range addressForms {
		for _, m := range form.FindAllStringSubmatchIndex(text, most) {
			a := Address{Host: strings.ToLower(text[m[2]:m[3]])}
			if m[4] < m[5] {
				a.Port, _ = strconv.Atoi(text[m[4]:m[5]])
			}
			if _, seen := distances[a]; !seen && a.Port < 1<<16 && (a.IP().IsValid() || strings.ContainsFunc(a.Host, unicode.IsLetter) && !sourceFile.MatchString(text[m[2]:m[3]])) {
				distances[a], addresses = max(m[2]-position, position-m[3]), append(addresses, a)
			}
		}
	}
	// A host with its port stands for the same one without.
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(a Address) bool {
		return a.Port == 0 && slices.ContainsFunc(addresses, func(b Address) bool { return b.Host == a.Host && b.Port != 0 })
	})
	slices.SortStableFunc(addresses, func(a, b Address) int { return distances[a] - distances[b] })
	return addresses[:min(len(addresses), most)]
}
