// Package names reads KIND/NAME as kubectl does, and suggests what may have been meant.
package names

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Name is an object as the user wrote it.
type Name struct{ Kind, Namespace, Name string }

// Parse takes KIND/NAME, KIND NAME or KIND NAMESPACE/NAME.
func Parse(args []string) (Name, error) {
	parts := strings.Split(strings.Join(args, "/"), "/")
	switch {
	case len(args) == 0:
		return Name{}, errors.New("name an object as KIND/NAME")
	case len(args) > 2, len(args) == 2 && strings.Contains(args[0], "/"), len(parts) < 2, len(parts) > 3, slices.Contains(parts, ""):
		return Name{}, fmt.Errorf("%q is not KIND/NAME, KIND NAME or KIND NAMESPACE/NAME", strings.Join(args, " "))
	case len(parts) == 3:
		return Name{parts[0], parts[1], parts[2]}, nil
	}
	return Name{Kind: parts[0], Name: parts[1]}, nil
}

// Types returns the kinds that a spelling can mean: a kind, a plural or a short name, in any letter case, perhaps
// followed by a version and by a group or its start.
func Types(spelling string, served []*object.Type) []*object.Type {
	name, qualifier, qualified := strings.Cut(strings.ToLower(spelling), ".")
	var whole, partial []*object.Type
	for _, t := range served {
		if !strings.EqualFold(t.Name, name) && t.Resource != name && !slices.Contains(t.Aliases, name) {
			continue
		}
		switch group := strings.TrimPrefix(qualifier, t.Version+"."); {
		case !qualified, group == t.Group, qualifier == t.Version && t.Group == "":
			whole = append(whole, t)
		case group != "" && strings.HasPrefix(t.Group, group):
			partial = append(partial, t)
		}
	}
	if len(whole) > 0 {
		return whole
	}
	return partial
}

// Qualified spells a kind so that only it matches.
func Qualified(t *object.Type) string {
	if t.Group == "" {
		return t.Resource + "." + t.Version
	}
	return t.Resource + "." + t.Group
}

const mostSuggestions = 3

// Near returns the few candidates that are a slip of the finger away, or that the wanted name is part of.
func Near(wanted string, candidates []string) []string {
	wanted = strings.ToLower(wanted)
	limit := 1 + min(2, len(wanted)/4)
	distances := map[string]int{}
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if max(len(lower)-len(wanted), len(wanted)-len(lower)) <= limit {
			if d := distance(wanted, lower); d <= limit {
				distances[candidate] = d
				continue
			}
		}
		if len(wanted) > 2 && strings.Contains(lower, wanted) {
			distances[candidate] = limit + 1
		}
	}
	near := make([]string, 0, len(distances))
	for candidate := range distances {
		near = append(near, candidate)
	}
	slices.Sort(near)
	slices.SortStableFunc(near, func(a, b string) int { return distances[a] - distances[b] })
	return near[:min(len(near), mostSuggestions)]
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			cost := diagonal
			if a[i] != b[j] {
				cost++
			}
			diagonal, row[j+1] = row[j+1], min(cost, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// ParseReach reads where a call goes: an object as Parse takes it, or else a host. Either may end in ":PORT".
// The port is "N" or "N/PROTOCOL", and may be empty. The name has no kind for a host.
func ParseReach(to, port string) (name Name, q answer.Reach, err error) {
	if host, number, split := net.SplitHostPort(to); split == nil {
		to, port = host, cmp.Or(port, number)
	}
	if number, protocol, _ := strings.Cut(port, "/"); port != "" {
		q.Port, err = strconv.Atoi(number)
		q.Protocol = corev1.Protocol(strings.ToUpper(protocol))
		if err != nil || validation.IsValidPortNum(q.Port) != nil || !slices.Contains([]corev1.Protocol{"", corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, q.Protocol) {
			return name, q, fmt.Errorf("%q is no port: give a number from 1 to 65535, perhaps with /TCP, /UDP or /SCTP", port)
		}
	}
	if strings.Contains(to, "/") && !strings.Contains(to, "://") {
		name, err = Parse([]string{to})
		return name, q, err
	}
	if q.Host = strings.ToLower(strings.TrimSuffix(to, ".")); net.ParseIP(q.Host) == nil && validation.IsDNS1123Subdomain(q.Host) != nil {
		return name, q, fmt.Errorf("%q is no KIND/NAME, host name or address", to)
	}
	return name, q, nil
}

// CanCall reports whether a kind can stand at the start of a call. A Service can also stand at its end.
func CanCall(kind object.Kind) bool {
	return kind.BuiltIn() && slices.Contains([]string{"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"}, kind.Name)
}
