package report

import (
	"regexp"
	"slices"
	"strings"
)

// containerForms are how Pod Security, a quota and an autoscaler name the containers that are at fault.
var containerForms = regexp.MustCompile(`\b[cC]ontainers? ("[a-z0-9-]+"(?:, "[a-z0-9-]+")*)|\bin container ([a-z0-9-]+)|\b(?:limits|requests)\.\S+ for: ([a-z0-9,-]+)`)

// Containers returns the names of the containers that an error of Kubernetes is about.
func Containers(text string) (names []string) {
	for _, m := range containerForms.FindAllStringSubmatch(text, -1) {
		for name := range strings.FieldsFuncSeq(m[1]+m[2]+m[3], func(r rune) bool { return strings.ContainsRune(`", `, r) }) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
