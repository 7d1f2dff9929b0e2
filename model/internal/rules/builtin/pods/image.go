package pods

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/common"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// pullFailure is one way in which a pull fails. The words are those of containerd, CRI-O, Docker and the usual registries.
type pullFailure struct {
	// state completes "Its image …".
	state, fix string
	words      *regexp.Regexp
	// inSpec is set where the fix is to the Pod's own spec.
	refusal, inSpec bool
}

// pullFailures are tried in order. Docker Hub words a refusal as "does not exist or may require authorization".
var pullFailures = []pullFailure{
	{state: "name is malformed", fix: "Correct the image's name", inSpec: true, words: regexp.MustCompile(`invalidimagename|invalid reference format|couldn't parse image`)},
	{state: "is not on the Node", fix: "Load the image on the Node, or change imagePullPolicy from Never", words: regexp.MustCompile(`neverpull|policy of never`)},
	{
		state: "pull is throttled", fix: "Pull with an account that has a higher limit, or from a mirror; the kubelet retries by itself",
		words: regexp.MustCompile(`too ?many ?requests|rate limit|qps exceeded|quota exceeded|\b429\b`),
	},
	{state: "is not built for the Node's platform", fix: "Build the image for that platform, or select other Nodes", words: regexp.MustCompile(`no match(ing manifest)? for|no image found in (manifest list|image index)`)},
	{state: "does not fit on the Node's disk", fix: "Free disk space on the Node, or use a smaller image", words: regexp.MustCompile(`no space left`)},
	{state: "download is damaged", fix: "Check any proxy or mirror on the way to the registry, or push the image again", words: regexp.MustCompile(`size validation|unexpected commit (digest|size)`)},
	{
		state: "pull is not allowed", fix: "Give the Pod a pull Secret that may read the image, and check that the repository exists", refusal: true,
		words: regexp.MustCompile(`unauthori[sz]ed|forbidden|denied|authori[sz]ation|failed to authorize.*(status|token): *4|authentication required|no basic auth|invalid username|\b40[13]\b`),
	},
	{
		state: "registry is unreachable", fix: "Check the registry's name, and that the Node can reach it and trusts its certificate",
		words: regexp.MustCompile(`no such host|dial tcp|timeout|deadline exceeded|connection re|unreachable|x509|tls|http response to https|\beof\b|unavailable|bad gateway|\b50[0234]\b|context canceled`),
	},
	{state: "is not found", fix: "Correct the image's name or tag, or push the image", inSpec: true, words: regexp.MustCompile(`not ?found|(manifest|name) unknown|does not exist|\b404\b`)},
}

var (
	// namesInMessage are image names and addresses, whose words and digits say nothing of the failure.
	namesInMessage = regexp.MustCompile(`"[^"\s]*"|https?://\S+|\S*[a-z0-9]/[a-z0-9]\S*:\S*|\[manifests [^\]]*\]|\d+(\.\d+){3}(:\d+)?`)
	missingSecrets = regexp.MustCompile(`image pull secrets \(([^)]+)\)`)
)

func classifyPull(text string) (pullFailure, bool) {
	text = namesInMessage.ReplaceAllString(strings.ToLower(text), "")
	for _, failure := range pullFailures {
		if failure.words.MatchString(text) {
			return failure, true
		}
	}
	return pullFailure{state: "cannot be pulled", fix: "Check the image's name, the registry and the pull Secret"}, false
}

// pullError returns the runtime's words. A back-off has them only since Kubernetes 1.32, and the event may be old.
func (k check) pullError(c container) (failure pullFailure, words, evidence string) {
	waiting := c.State.Waiting
	words, evidence = waiting.Message, fmt.Sprintf("%s is in %s: %s", upperFirst(c.String()), waiting.Reason, waiting.Message)
	failure, known := classifyPull(waiting.Reason + " " + words)
	if known {
		return failure, words, evidence
	}
	event, found := k.warning("Failed", strings.ToLower(fmt.Sprintf("pull image %q", c.spec.Image)))
	if !found && len(k.pod.Spec.Containers)+len(k.pod.Spec.InitContainers) == 1 {
		event, found = k.warning("Failed", "pull image")
	}
	if found {
		failure, _ = classifyPull(event.Message)
		words, evidence = event.Message, fields.DescribeEvent(event)
	}
	return failure, words, evidence
}

func (k check) imageFault(c container) (r rule.Result) {
	failure, words, evidence := k.pullError(c)
	if r.Since = k.unreadySince(); failure.refusal {
		quote, _ := k.warning("FailedToRetrieveImagePullSecret")
		for _, secret := range k.pod.Spec.ImagePullSecrets {
			var said string
			if m := missingSecrets.FindStringSubmatch(quote.Message); m != nil && slices.Contains(strings.Split(m[1], ", "), secret.Name) {
				said = fields.DescribeEvent(quote)
			}
			if secret.Name != "" {
				common.Require(k.Context, &r, k.Object.Peer(object.Secret, k.Object.Namespace, secret.Name), "to pull the image "+c.spec.Image, said)
			}
		}
		for i := range r.Causes {
			r.Causes[i] = r.Causes[i].WithEvidence(evidence)
		}
	}
	if r.Decided() {
		return r
	}
	r.AddCause(k.blame(answer.ImagePullFailing, c.Name, "cannot pull its image", func() finding.Text {
		text := finding.Text{
			Summary:  fmt.Sprintf("%s of %s cannot get %s: the image %s.", upperFirst(c.String()), k.Object, c.spec.Image, failure.state),
			Evidence: []string{evidence}, Next: []action.Step{k.describeStep(failure.fix)},
		}
		if failure.inSpec {
			text.Next[0] = action.Edit(k.Workload.Key(), failure.fix)
		}
		if failure.words == nil || strings.Contains(failure.state, "unreachable") {
			text.Summary += " The runtime says: " + report.Innermost(words)
		}
		if failure.refusal && len(k.pod.Spec.ImagePullSecrets) == 0 {
			text.Evidence = append(text.Evidence, "The Pod has no imagePullSecrets")
		}
		return text
	}))
	r.Causes[0].Title += ": image " + failure.state
	r.Causes[0].MayPass = !failure.inSpec && !failure.refusal
	return r
}
