package stage

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdup/holdup/model/answer"
)

// Cause is a code and the object at the end of a chain.
type Cause struct {
	Code   answer.Code
	Object Ref
}

// String writes the cause so that two that are the same compare equal, whatever else their references hold.
func (c Cause) String() string { return string(c.Code) + " " + c.Object.String() }

// CausesOf lists an item's causes as text, in a fixed order.
func CausesOf(item answer.Item) []string {
	var causes []string
	for _, cause := range item.Causes {
		causes = append(causes, Cause{cause.Code, cause.Object}.String())
	}
	slices.Sort(causes)
	return causes
}

// Expectation is what a command must say of one object. Fields that are left out are not checked.
type Expectation struct {
	// Command is holdup's arguments, less the output format. By default it lists all stuck deletions.
	Command []string
	Object  Ref
	// Unlisted demands that the object is left out.
	Unlisted bool

	// Cause must be the only one, or with AmongOthers one of several.
	Cause       Cause
	AmongOthers bool
	// NearMisses are tempting codes that must not be given.
	NearMisses []answer.Code
	State      answer.State
	Actor      answer.Actor
	Confidence answer.Confidence
	// Controller is the state of the first finalizer's controller.
	Controller answer.ControllerState

	Remediation answer.RemediationState
	Withheld    answer.WithheldReason
	MatchesAt   time.Time

	// Says is text that the item holds, and Hides is text that is nowhere in the output.
	Says, Hides []string
}

// The commands that list everything, however young.
var (
	ListStuck        = []string{"stuck", "--older-than", "0s"}
	ListProblems     = []string{"problems", "--older-than", "0s"}
	ListRemediations = []string{"remediations"}
)

// Address is how a command line names an object.
func Address(ref Ref) []string {
	address := []string{strings.ToLower(ref.Kind) + "/" + ref.Name}
	if ref.Namespace != "" {
		address = append(address, "-n", ref.Namespace)
	}
	return address
}

// Why is the command that explains an object, however young its wait.
func Why(ref Ref) []string { return append([]string{"why", "--older-than", "0s"}, Address(ref)...) }

// Preflight is the command that tries a deletion out.
func Preflight(ref Ref) []string { return append([]string{"preflight"}, Address(ref)...) }

// Arguments is the command line whose output Check takes.
func (e Expectation) Arguments() []string {
	if e.Command == nil {
		e.Command = ListStuck
	}
	return slices.Concat(e.Command, []string{"-o", "json"})
}

// Check says in what ways a command's output falls short.
func (e Expectation) Check(output string) error {
	var document struct{ Items []json.RawMessage }
	if err := json.Unmarshal([]byte(output), &document); err != nil {
		return fmt.Errorf("%w in %q", err, output)
	}
	var matches []json.RawMessage
	for _, item := range document.Items {
		var head struct{ Object Ref }
		if err := json.Unmarshal(item, &head); err != nil {
			return err
		}
		if head.Object.String() == e.Object.String() {
			matches = append(matches, item)
		}
	}

	var faults []error
	for _, secret := range e.Hides {
		if strings.Contains(output, secret) {
			faults = append(faults, fmt.Errorf("the output holds %q", secret))
		}
	}
	switch {
	case e.Unlisted && len(matches) > 0:
		faults = append(faults, errors.New("it is listed"))
	case !e.Unlisted && len(matches) != 1:
		faults = append(faults, fmt.Errorf("it is listed %d times", len(matches)))
	case !e.Unlisted:
		faults = append(faults, e.checkItem(matches[0]))
	}
	if err := errors.Join(faults...); err != nil {
		return fmt.Errorf("holdup %s: %s: %w\n%s", strings.Join(e.Arguments(), " "), e.Object, err, inline(matches))
	}
	return nil
}

func (e Expectation) checkItem(text json.RawMessage) error {
	var item answer.Item
	var remediation answer.Remediation
	faults := []error{json.Unmarshal(text, &item), json.Unmarshal(text, &remediation)}

	causes := CausesOf(item)
	if e.Cause.Code != "" && (!slices.Contains(causes, e.Cause.String()) || len(causes) > 1 && !e.AmongOthers) {
		faults = append(faults, fmt.Errorf("the causes are %q, want %q", causes, e.Cause))
	}
	for _, cause := range item.Causes {
		if slices.Contains(e.NearMisses, cause.Code) {
			faults = append(faults, fmt.Errorf("%s does not fit", cause.Code))
		}
	}
	for _, words := range e.Says {
		if !strings.Contains(string(text), words) {
			faults = append(faults, fmt.Errorf("it never says %q", words))
		}
	}
	if !e.MatchesAt.IsZero() && !e.MatchesAt.Equal(remediation.MatchesAt) {
		faults = append(faults, fmt.Errorf("it matches at %s, want %s", remediation.MatchesAt, e.MatchesAt))
	}
	return errors.Join(append(faults,
		compare("state", item.State, e.State),
		compare("actor", first(item.Causes).Actor, e.Actor),
		compare("confidence", first(item.Causes).Confidence, e.Confidence),
		compare("controller", first(item.Finalizers).Controller.State, e.Controller),
		compare("state", remediation.State, e.Remediation),
		compare("reason", remediation.Reason, e.Withheld),
	)...)
}

func compare[T ~string](field string, got, want T) error {
	if want != "" && got != want {
		return fmt.Errorf("the %s is %q, want %q", field, got, want)
	}
	return nil
}

func first[T any](list answer.List[T]) (element T) {
	if len(list) > 0 {
		return list[0]
	}
	return element
}

func not(codes ...answer.Code) []answer.Code { return codes }

func words(texts ...string) []string { return texts }
