package network

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/memo"
	"github.com/holdup/holdup/model/internal/text/mask"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// This file finds the addresses in a container's variables and arguments. It runs as an object enters, and keeps
// of a value only a host that could be in the cluster, and its port.

// Declared is an address that a container is given.
type Declared struct {
	report.Address
	Container string `json:"container"`
	// Variable is empty for an argument.
	Variable string `json:"variable,omitempty"`
	// ConfigMap is where the variable comes from, if not from the container itself.
	ConfigMap string `json:"-"`
	// Guess is set where the value only looks like an address, and so counts only if it names a Service.
	Guess bool `json:"guess,omitempty"`
}

// Source completes "… names it".
func (d Declared) Source() string {
	if d.Variable == "" {
		return "the command of container " + d.Container
	} else if d.ConfigMap != "" {
		return "the variable " + d.Variable + " from ConfigMap " + d.ConfigMap
	}
	return "the variable " + d.Variable
}

// DeclaredBy returns the addresses that a workload, a Pod or a ConfigMap holds itself. It must have its body.
func DeclaredBy(o *object.Object) []Declared {
	return object.As[struct{ Derived struct{ Calls []Declared } }](o).Derived.Calls
}

var (
	namesHost = regexp.MustCompile(`(?i)(?:host(?:name)?|addr(?:ess)?|server|broker|endpoint|url|uri|dsn|service|seed|upstream|backend|target|peer|node)(?:e?s|[_.-]?list)?$|^h$`)
	namesPort = regexp.MustCompile(`(?i)port$|^p$`)
	// namesNoCall is an address of the program itself, or one for its users, and a pair that may be a user and a password.
	namesNoCall = regexp.MustCompile(`(?i)listen|bind|advertis|no_?proxy|image|origin|cors|public|external|redirect|callback|allow|chown`)
	namesLogin  = regexp.MustCompile(`(?i)auth|user|login|cred|account|pin$|^u$`)
	urlStart    = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+]*)://`)
	hostAndPort = regexp.MustCompile(`^((?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)*[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)\.?(?::(\d{2,5}))?(?:[/?].*)?$`)
	reference   = regexp.MustCompile(`\$[({]?(\w+)[)}]?`)
	// The programs with which scripts wait for a host.
	waitsByPort = regexp.MustCompile(`(?:\b(?:nc|ncat|netcat|telnet)(?: +-[a-zA-Z]*[wi] ?\d+| +-\w+)* +|/dev/tcp/)([a-z0-9.-]+)[ /]+(\d+)`)
	waitsByName = regexp.MustCompile(`\b(?:nslookup|dig|getent hosts) +([a-z0-9.-]+)`)
)

var schemePorts = map[string]int{
	"http": 80, "ws": 80, "https": 443, "wss": 443, "postgres": 5432, "postgresql": 5432, "mysql": 3306, "mariadb": 3306,
	"redis": 6379, "amqp": 5672, "amqps": 5671, "mongodb": 27017, "nats": 4222,
}

// namesNoHost are the schemes whose first part is a bucket, a file or a key.
var namesNoHost = []string{"s3", "s3a", "gs", "file", "unix", "sqlite", "azure", "azblob", "vault", "secret", "op", "spiffe"}

// publicSuffixes end names that are outside. Many other top-level domains are also common names of namespaces.
var publicSuffixes = []string{"com", "net", "org", "io", "edu", "gov", "local", "internal"}

// finder collects the addresses of one container.
type finder struct {
	container, variable string
	found               []Declared
	// ports are the values of variables and flags such as DB_PORT, by the start of their names.
	ports map[string]int
	// prefixes has, for each address, the start of the name that gave it.
	prefixes []string
}

const longestValue = 4096

var containerLists = []string{"initContainers", "containers"}

func declaredIn(spec gjson.Result, namespace string) (all []Declared) {
	const most = 32
	for _, list := range containerLists {
		fields.Each(spec, list, func(container gjson.Result) {
			f, values := finder{container: container.Get("name").Str, ports: map[string]int{}}, map[string]string{}
			expand := func(text string) string {
				if !strings.Contains(text, "$") {
					return text
				}
				return reference.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(values[strings.Trim(name, "$(){}")], name) })
			}
			fields.Each(container, "env", func(variable gjson.Result) {
				name, value := variable.Get("name").Str, variable.Get("value").Str
				if value == "" && variable.Get("valueFrom.fieldRef.fieldPath").Str == "metadata.namespace" {
					values[name] = namespace
				} else if value != "" && len(value) < longestValue {
					if f.variable, value = name, expand(value); !mask.SecretName(name) && !namesLogin.MatchString(name) {
						values[name] = value
					}
					f.read(name, value)
				}
			})
			var words []string
			for _, field := range []string{"command", "args"} {
				fields.Each(container, field, func(word gjson.Result) { words = append(words, expand(word.Str)) })
			}
			f.variable = ""
			f.readCommand(strings.Join(words, " "))
			all = append(all, Distinct(f.withPorts())...)
		})
	}
	return all[:min(len(all), most)]
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;"'()|&[]`, r) }

func (f *finder) readCommand(line string) {
	if line == "" || len(line) > 16<<10 {
		return
	}
	for _, m := range waitsByPort.FindAllStringSubmatch(line, -1) {
		f.add("", m[1]+":"+m[2], 0, true)
	}
	for _, m := range waitsByName.FindAllStringSubmatch(line, -1) {
		f.add("", m[1], 0, true)
	}
	flag := ""
	for word := range strings.FieldsSeq(line) {
		name, value, joined := strings.Cut(strings.Trim(word, `;"'`), "=")
		switch {
		case joined && !strings.Contains(name, ":"):
			f.read(strings.TrimLeft(name, "-"), value)
		case strings.HasPrefix(word, "-"):
			flag = strings.TrimLeft(word, "-")
			continue
		default:
			f.read(flag, strings.Trim(word, `;"'`))
		}
		flag = ""
	}
}

var isHostName = memo.Of(namesHost.MatchString)

// read takes one named value: a list of URLs or of hosts, or settings that have names of their own.
func (f *finder) read(name, value string) {
	if port, err := strconv.Atoi(value); err == nil {
		if namesPort.MatchString(name) {
			f.ports[strings.ToLower(namesPort.ReplaceAllString(name, ""))] = port
		}
		return
	}
	isHost := (!strings.Contains(value, " ") || strings.ContainsAny(value, ":=,.")) && isHostName(name)
	if !isHost && !strings.ContainsAny(value, ":=") && !strings.Contains(value, ".svc") || namesNoCall.MatchString(name) || mask.SecretName(name) {
		return
	}
	if strings.ContainsAny(value, " {") { // a whole document, with names of its own
		value = mask.Text(value)
	}
	if starts := urlStart.FindAllStringSubmatchIndex(value, -1); len(starts) > 0 {
		for i, start := range starts {
			end := len(value)
			if i+1 < len(starts) {
				end = starts[i+1][0]
			}
			if strings.Contains(value[end:], "@") && !strings.ContainsAny(value[start[1]:end], ", ") {
				continue // it may be part of a password
			}
			f.readURL(name, strings.ToLower(value[start[2]:start[3]]), value[start[1]:end])
		}
		return
	}
	if namesLogin.MatchString(name) && !isHost {
		return
	}
	if at := strings.LastIndex(value, "@"); at >= 0 && !strings.Contains(value[:at], "=") {
		value = value[at+1:]
	}
	for _, part := range strings.FieldsFunc(value, isSeparator) {
		if key, setting, named := strings.Cut(part, "="); named && !strings.Contains(key, ":") {
			if mask.SecretName(key) {
				return // where its value ends cannot be told
			}
			f.read(strings.TrimLeft(key, "-"), setting)
			continue
		}
		for host := range strings.SplitSeq(part, ",") {
			if strings.Contains(host, ":") || isHost && part == value || strings.Contains(host, ".svc") {
				f.add(name, host, 0, isHost && strings.Contains(host, ":"))
			}
		}
	}
}

func (f *finder) readURL(name, scheme, rest string) {
	rest = strings.TrimPrefix(rest, "/") // as in gRPC's dns:///
	end := strings.IndexAny(rest+"/", "/?#; ")
	if at := strings.LastIndex(rest, "@"); at >= 0 && (at < end || strings.Contains(rest[:end], ":")) {
		rest = rest[at+1:]
		end = strings.IndexAny(rest+"/", "/?#; ")
	}
	if scheme, _, _ = strings.Cut(scheme, "+"); !slices.Contains(namesNoHost, scheme) {
		for host := range strings.SplitSeq(rest[:end], ",") {
			f.add(name, host, schemePorts[scheme], true)
		}
	}
}

func (f *finder) add(name, text string, usualPort int, sure bool) {
	m := hostAndPort.FindStringSubmatch(text)
	if m == nil {
		return
	}
	a := report.Address{Host: m[1], Port: usualPort}
	if m[2] != "" {
		a.Port, _ = strconv.Atoi(m[2])
	}
	if a.Port < 1<<16 && mayBeInCluster(a) {
		f.found = append(f.found, Declared{Address: a, Container: f.container, Variable: f.variable, Guess: !sure && !strings.Contains(a.Host, ".svc")})
		f.prefixes = append(f.prefixes, strings.ToLower(namesHost.ReplaceAllString(name, "")))
	}
}

func mayBeInCluster(a report.Address) bool {
	if ip := a.IP(); ip.IsValid() {
		return ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
	}
	parts := strings.Split(a.Host, ".")
	return slices.Contains(parts[1:], "svc") || len(parts) <= 3 && strings.ContainsFunc(a.Host, unicode.IsLetter) && !a.Local() &&
		!slices.Contains([]string{"true", "false", "none"}, a.Host) && (len(parts) == 1 || !slices.Contains(publicSuffixes, parts[len(parts)-1]))
}

// withPorts gives each host the port that stands beside it.
func (f *finder) withPorts() []Declared {
	for i, d := range f.found {
		if port := f.ports[f.prefixes[i]]; d.Port == 0 && port > 0 && port < 1<<16 && (f.prefixes[i] != "" || d.Variable != "HOST") {
			f.found[i].Port, f.found[i].Guess = port, false
		}
	}
	return f.found
}

// Distinct drops the addresses that a container is given more than once.
func Distinct(all []Declared) (distinct []Declared) {
	for _, d := range all {
		if !slices.ContainsFunc(distinct, func(known Declared) bool { return known.Address == d.Address && known.Container == d.Container }) {
			distinct = append(distinct, d)
		}
	}
	return distinct
}
