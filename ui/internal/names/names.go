// Package names reads KIND/NAME as kubectl does, and suggests what may have been meant.
package names

import (
	"errors"
	"fmt"
	"slices"
	"strings"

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
