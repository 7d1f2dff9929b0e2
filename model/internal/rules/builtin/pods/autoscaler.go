package pods

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/cluster/provider"
	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/data/query"
	"github.com/holdup/holdup/model/internal/rule"
	"github.com/holdup/holdup/model/internal/rule/action"
	"github.com/holdup/holdup/model/internal/rule/finding"
	"github.com/holdup/holdup/model/internal/rules/providers"
	"github.com/holdup/holdup/model/internal/text/report"
	"github.com/holdup/holdup/model/object"
)

// The words of the cluster autoscaler and of Karpenter.
var (
	atLimit   = regexp.MustCompile(`max (?:node group size|total nodes in cluster|cluster [\w, ]+ limit|cluster \S+) reached|exceed limits for nodepool|node limits have been exhausted|resource usage of \S+ exceeds limit`)
	inBackOff = regexp.MustCompile(`in backoff after failed scale-up|not ready for scale-up`)
	poolName  = regexp.MustCompile(`(?i)nodepool(?::|=| )\s?"?([a-z0-9.-]+)`)
	nodeClaim = regexp.MustCompile(`nodeclaim/([a-z0-9.-]+)`)
)

var (
	nodePool       = object.Kind{Group: "karpenter.sh", Name: "NodePool"}
	nodeClaimKind  = object.Kind{Group: "karpenter.sh", Name: "NodeClaim"}
	autoscalerNote = object.Key{Kind: fields.ConfigMap, Namespace: metav1.NamespaceSystem, Name: "cluster-autoscaler-status"}
)

type newNodeKey struct{ workload *object.Object }

// noNewNode finds why an autoscaler brings no Node for the Pod. One Pod speaks for its workload, since its Events cost a request.
func (k check) noNewNode() (r rule.Result) {
	k.Aside(func(c *rule.Context) {
		r = query.Memo(c.Reader, newNodeKey{k.Workload}, func(reader *query.Reader) rule.Result {
			k.Context = &rule.Context{Reader: reader, Engine: c.Engine, Object: c.Object}
			return k.autoscaling()
		})
	})
	r.Causes = slices.Clone(r.Causes)
	return r
}

func (k check) autoscaling() (r rule.Result) {
	cluster := k.Object.Type.Cluster
	scaler, events := provider.Autoscaler(k.Reader, cluster), k.Warnings(k.Object)
	var note *object.Object
	if k.Serves(cluster, fields.ConfigMap) {
		note, _ = k.Get(autoscalerNote)
	}
	if scaler != nil || note != nil || k.Serves(cluster, nodePool) || k.Origin() != object.Live || k.Engine.Thorough() {
		events = k.Events(k.Object)
	}
	for _, event := range events {
		switch own := cmp.Or(scaler, note, k.Workload); {
		case event.Reason == "TriggeredScaleUp":
			return r
		case event.Reason == "Nominated":
			if m := nodeClaim.FindStringSubmatch(event.Message); m != nil {
				if claim, _ := k.Get(k.Object.Peer(nodeClaimKind, "", m[1])); claim != nil && k.Engine.HasReason(k.Context, claim) {
					r.WaitFor(claim, "the Node that was ordered for it")
				}
			}
			return r
		case atLimit.MatchString(event.Message):
			if m := poolName.FindStringSubmatch(event.Message); m != nil {
				pool, _ := k.Get(k.Object.Peer(nodePool, "", m[1]))
				own = cmp.Or(pool, own)
			}
			r.AddCause(k.autoscalerSays(answer.AutoscalerAtLimit, own, event, "is at its limit", "Raise that limit, or free room on the Nodes that there are"))
			return r
		case event.Reason == "FailedScaleUp", event.Reason == "NotTriggerScaleUp" && inBackOff.MatchString(event.Message):
			// The warning has the cloud's error, and the back-off only follows from it.
			failure, _ := fields.FindEvent(events, "FailedScaleUp")
			r.AddCause(k.autoscalerSays(answer.AutoscalerFailing, own, cmp.Or(failure, event), "cannot add a Node", "Fix what it names; often that is a quota or the capacity of the cloud"))
			return r
		case event.Reason == "NotTriggerScaleUp":
			return r
		}
	}
	if scaler != nil && providers.IsDown(k.Context, scaler) && fields.Mentions(fields.Condition(k.Object, "PodScheduled").Message, "insufficient", "too many pods") && k.Workload != scaler {
		down := providers.Down(k.Context, scaler, "the cluster's autoscaler").AtMost(answer.Likely)
		if down.Code == answer.ControllerDown {
			down.Code = answer.AutoscalerFailing
		}
		r.AddCause(down)
	}
	return r
}

func (k check) autoscalerSays(code answer.Code, of *object.Object, event answer.Event, state, fix string) finding.Finding {
	return finding.Finding{
		Code: code, Object: answer.RefTo(of), Confidence: answer.Certain, Title: "The autoscaler " + state, Detail: state,
		Text: func() finding.Text {
			return finding.Text{
				Summary:  fmt.Sprintf("%s needs a new Node, and the autoscaler %s: %s", k.Object, state, report.Summary(event.Message)),
				Evidence: []string{fields.DescribeEvent(event)}, Next: []action.Step{{Text: fix, Command: action.Kubectl(of.Key(), "describe")}},
			}
		},
	}
}
