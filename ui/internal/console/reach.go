package console

import (
	"cmp"
	"slices"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
	"github.com/holdup/holdup/ui/internal/names"
	"github.com/holdup/holdup/ui/internal/present"
	"github.com/holdup/holdup/ui/internal/text"
)

// askReach asks where a call from the subject, or from the first caller on its chain, should go.
func (b *browser) askReach(s selection) {
	callers := []object.Key{s.subject}
	if s.cause.Cause != nil {
		for _, link := range s.cause.Chain {
			callers = append(callers, link.Object.Key())
		}
	}
	at := slices.IndexFunc(callers, func(key object.Key) bool { return names.CanCall(key.Kind) })
	if at < 0 {
		b.warn("Select a workload or a Pod: only those make calls.")
		return
	}
	from := callers[at]
	b.askFor(newPrompt(b.env, "Can "+from.Name+" reach:", ""), "svc/NAME, svc/NAMESPACE/NAME or HOST, with :PORT", func(to string) {
		name, q, err := names.ParseReach(to, "")
		if err != nil {
			b.warn(err.Error())
			return
		}
		if q.From = from; q.Host == "" {
			types := names.Types(name.Kind, s.in.view.Types)
			if len(types) == 0 || types[0].Kind != object.Service && !names.CanCall(types[0].Kind) {
				b.warn("Name a Service, a workload or a Pod.")
				return
			}
			q.To = object.Key{Kind: types[0].Kind, Namespace: cmp.Or(name.Namespace, from.Namespace), Name: name.Name}
		}
		b.push(newReach(s.in, q, to))
	})
}

func newReach(e *env, reach answer.Reach, to string) screen {
	ends := slices.DeleteFunc([]object.Key{reach.From, reach.To}, func(key object.Key) bool { return key.Name == "" })
	return &pager{env: e, title: "Reach", question: func(q *answer.Question) { q.Reach, q.Focus = &reach, append(q.Focus, ends...) }, content: func() []text.Line {
		for _, end := range ends {
			if why := absence(e.focus(end)); why != nil {
				return why
			}
		}
		// A partial answer would read as an all-clear.
		if e.view.Question.Reach != &reach || !e.view.Settled || e.view.Reach == nil {
			return loading
		}
		return present.Reach(e.view.Reach, to, e.now())
	}}
}
