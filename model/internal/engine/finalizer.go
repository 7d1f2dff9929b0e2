package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/internal/admission"
	"github.com/holdup/holdup/model/internal/controller"
	"github.com/holdup/holdup/model/internal/fields"
	"github.com/holdup/holdup/model/internal/look"
	"github.com/holdup/holdup/model/object"
)

func (c *Case) findController(f object.Finalizer, k knowledge) *controller.Finding {
	q := controller.Query{Held: c.Object, Finalizer: f, Entry: k.entry, Catalog: c.engine.Catalog, Commands: c.Commands}
	if k.rule.Lease != nil {
		q.Lease = k.rule.Lease(c)
	}
	if k.rule.Serves != nil {
		q.Serves = func(w *object.Object) bool { return k.rule.Serves(c, w) }
	}
	return controller.Find(c.Reader, q)
}

// judge decides what holds one finalizer. The first step that finds something decides.
func (c *Case) judge(rule FinalizerRule) {
	if c.paused() {
		return
	}
	if fault := c.Controller.Fault; fault != nil {
		c.Blame(*fault)
		c.node.involved = append(c.node.involved, c.Controller.Pods...)
		return
	}
	var complaints []Complaint
	if !rule.ReadsErrors && c.Object.Deletion != nil {
		complaints = c.Complaints()
	}
	c.concrete(rule, complaints)
	if c.Decided() || c.balancerPending(complaints) || c.failing(complaints) || c.missing() {
		return
	}
	if c.Blame(c.suspects...); !c.Decided() {
		c.unknown()
	}
}

func (c *Case) concrete(rule FinalizerRule, complaints []Complaint) {
	if !c.lacksPrerequisite() && (rule.OwnState || !c.asksForUser()) {
		if rule.Check != nil {
			rule.Check(c)
		}
		c.catalogWaits()
	}
	if !c.Decided() && !c.needsCreate() {
		for _, complaint := range complaints {
			c.Recognise(complaint.Text)
		}
	}
	// These two refuse the last step, the update that drops the finalizer, whatever comes before it.
	if !c.namespaceGone() {
		c.Heed(c.Gate().Check(c.Object, admission.Update, rule.Subresource))
	}
}

func (c *Case) asksForUser() bool {
	if c.Object.Deletion == nil || c.Object.Type.BuiltIn() || object.As[statusBody](c.Object).Status.State != "Warning" {
		return false
	}
	cause := c.AsksUser(c.Self(), "status.state is Warning, by which a controller asks for its user")
	for _, condition := range fields.Conditions(c.Object) {
		if condition.Message != "" {
			cause.Evidence = append(cause.Evidence, fields.Describe(condition))
		}
	}
	c.Blame(cause)
	return true
}

func (c *Case) namespaceGone() bool {
	if c.Object.Namespace == "" {
		return false
	}
	key := c.Object.Peer(object.Namespace, "", c.Object.Namespace)
	// With no Namespace at all, the source holds a few objects and not a cluster.
	if _, presence := c.Get(key); presence != answer.Absent || c.Origin() == object.Dump && !c.Serves(key.Cluster, key.Kind) {
		return false
	}
	c.Blame(answer.Cause{
		Code: answer.NamespaceGone, Object: c.Ref(key), Confidence: answer.Certain,
		Title: "Namespace " + key.Name + " was forced away", Detail: "does not exist",
		Summary:  key.String() + " was forced away. Its content is stranded: updates to it are refused, so no finalizer can be removed.",
		Evidence: []string{c.Object.String() + " exists, and its Namespace does not"},
		Next: []answer.Step{{
			Text: "Create the namespace again, so that controllers can finish", OnlyIf: "the name is not meant for anyone else",
			Affects: "everything that was stranded in it becomes writable again",
			Command: c.Commands.Kubectl(key, "create", "namespace", key.Name), Undo: c.Commands.On(key, "delete"),
		}},
	})
	return true
}

// staleComplaint is how long an error shows that something out of sight is still at work.
const staleComplaint = 10 * time.Minute

func (c *Case) failing(complaints []Complaint) bool {
	if len(complaints) == 0 {
		return false
	}
	if c.Controller.State == answer.Missing && (c.Controller.Uninstalled || c.Passed(complaints[0].At.Add(staleComplaint))) {
		c.Note("Its last error was: %s", complaints[0].Text)
		return false
	}
	c.Blame(c.Failing(complaints...))
	return true
}

// Failing is the cause for a controller's own errors, the newest first.
func (c *Case) Failing(complaints ...Complaint) answer.Cause {
	cause := answer.Cause{
		Code: answer.ControllerFailing, Object: c.Self(), Confidence: answer.Likely, Title: "Cleanup of " + c.Object.Type.Name + " fails",
		Summary: fmt.Sprintf("The controller of %s reports an error: %s", c.Object, complaints[0].Gist()),
		Next:    []answer.Step{{Text: "Mend what the error names; the controller retries by itself"}, c.LogStep()},
	}
	for _, complaint := range complaints[:min(len(complaints), 3)] {
		if cause.Evidence = append(cause.Evidence, complaint.Quote); complaint.AboutDeletion {
			cause.Confidence = answer.Certain
		}
	}
	return cause
}

// missingKey lets the objects that lack one controller share the words for it.
type missingKey struct{ controller *controller.Finding }

func (c *Case) noController() *answer.Cause {
	who := cmp.Or(c.Entry.Controller, "its controller")
	return &answer.Cause{
		Code: answer.ControllerMissing, Confidence: c.Controller.Confidence.AtMost(answer.Likely), Evidence: slices.Clip(c.Controller.Evidence),
		Title:   "No controller for " + c.Finalizer,
		Summary: "Nothing in the cluster can remove the finalizer " + c.Finalizer + ": " + who + " is gone, unless it runs outside.",
		Next: []answer.Step{{
			Text: "Install " + who + " again, and let it finish the cleanup", OnlyIf: "it does not run outside the cluster",
			Affects: "it resumes work on every object of its kinds", Undo: "uninstall it once the objects are gone",
		}},
	}
}

func (c *Case) missing() bool {
	if c.Controller.State != answer.Missing {
		return false
	}
	cause := *look.Memo(c.Reader, missingKey{c.Controller}, func(*look.Reader) *answer.Cause { return c.noController() })
	cause.Object = c.Self()
	if namespace := c.Controller.LostWith; namespace != "" {
		cause.Summary = "The operator that has to remove the finalizer " + c.Finalizer + " was deleted along with its own namespace, " + namespace + "."
		cause.Next = slices.Clone(cause.Next)
		cause.Next[0].Text = "Install it in another namespace, and let it finish the cleanup"
	}
	if c.Object.Deletion == nil && c.Controller.Uninstalled {
		cause.Summary = "The controller that has to remove the finalizer " + c.Finalizer + " would be deleted before it gets to."
		cause.Next = []answer.Step{{
			Text: "Delete this object first, and wait until it is gone", OnlyIf: "it is meant to go", Affects: "its cleanup runs",
			Command: c.Commands.On(c.Object.Key(), "delete"), Undo: "none",
		}}
	}
	c.Blame(cause)
	return true
}

func (c *Case) unknown() {
	var ruledOut []string
	if c.Controller != nil {
		ruledOut = append(ruledOut, c.Controller.Evidence...)
	}
	if !c.Blind() {
		ruledOut = append(ruledOut, "Ruled out: a pause mark, a dead webhook, a missing namespace, and any error in its conditions or events")
	}
	title, summary := "No cause in view", "The API does not tell why "+c.Object.String()+" is still there."
	if c.Finalizer != "" {
		title, summary = title+" for "+c.Finalizer, "The API does not tell why the finalizer "+c.Finalizer+" is still there; its controller's logs may."
	}
	c.Blame(answer.Cause{
		Code: answer.Unknown, Object: c.Self(), Confidence: answer.Possible, Title: title, Summary: summary, Evidence: ruledOut,
		Next: []answer.Step{c.LogStep()},
	})
}

// lastResort is the step that removes the finalizer by hand. It follows every real mend.
func (c *Case) lastResort() answer.Step {
	return answer.Step{
		Text: "Last resort: remove the finalizer", OnlyIf: "nothing above can work, and you will clean up by hand",
		Affects: "it leaves " + c.leaks(), LastResort: true,
		Command: c.Commands.Holdup(c.Object.Key(), "release", "--finalizer", c.Finalizer, "--allow-writes"), Undo: "none, since a finalizer cannot be put back",
	}
}

func (c *Case) leaks() string {
	return cmp.Or(c.Entry.IfRemoved, "whatever its controller would have cleaned up, which the catalog does not know")
}

func (c *Case) describeFinalizer(f object.Finalizer) answer.Finalizer {
	waitsFor := cmp.Or(c.Entry.WaitsFor, "its controller's cleanup, which the catalog does not know")
	if c.Entry.Requires != "" {
		waitsFor += "; to finish it needs " + c.Entry.Requires
	}
	return answer.Finalizer{Name: f.Name, AddedBy: f.AddedBy, WaitsFor: waitsFor, IfRemoved: c.leaks(), Controller: c.Controller.Controller}
}
