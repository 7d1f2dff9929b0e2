package pods

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
)

var (
	tooLittleMemory = regexp.MustCompile(`(?i)oom-killed|memory limit (\d+ )?too low`)
	// nodeTrouble is what a runtime says when it hangs or its disk fails. No setting of the Pod causes it.
	nodeTrouble = regexp.MustCompile(`failed to reserve container name|name is reserved|already in use by container|context deadline exceeded|` +
		`no space left on device|input/output error`)
)

// runtimeFault explains a container that the runtime could not create or start, where its command and settings are not the cause.
func (k check) runtimeFault(message, quote string) (finding.Finding, bool) {
	if nodeTrouble.MatchString(message) {
		// One volume that hangs or is full gives the same words.
		return k.sandboxFails(message, quote).AtMost(answer.Likely), true
	}
	return k.limitTooLow(message, quote)
}

// limitTooLow is for a memory limit under which the runtime's own first process is killed. No container is then OOMKilled.
func (k check) limitTooLow(message, quote string) (finding.Finding, bool) {
	if !tooLittleMemory.MatchString(message) {
		return finding.Finding{}, false
	}
	var limits []string
	fix := "Raise the memory limit"
	for _, c := range slices.Concat(k.pod.Spec.InitContainers, k.pod.Spec.Containers) {
		if limit := c.Resources.Limits.Memory(); !limit.IsZero() {
			if limits = append(limits, limit.String()+" for "+c.Name); strings.HasSuffix(limit.String(), "m") {
				fix = "Write the memory limit with Mi: m means thousandths of a byte"
			}
		}
	}
	return k.blame(answer.OutOfMemory, "", "has too little memory to start", func() finding.Text {
		return finding.Text{
			Summary:  fmt.Sprintf("%s runs out of memory before its program starts. Its memory limit is %s.", k.Object, strings.Join(limits, ", ")),
			Evidence: []string{quote}, Next: []action.Step{action.Edit(k.Workload.Key(), fix)},
		}
	}), len(limits) > 0
}
