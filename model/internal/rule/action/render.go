package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdup/holdup/model/answer"
	"github.com/holdup/holdup/model/object"
)

// Step gives a step its command and its undo.
func (r *Renderer) Step(s Step) answer.Step {
	step := answer.Step{Text: s.Text, OnlyIf: s.OnlyIf, Affects: s.Affects, Undo: s.Undo, Action: s.Action, Role: s.Role}
	switch {
	case s.Action != nil:
		var undo string
		step.Command, undo = r.action(s.Action)
		step.Undo, step.LastResort = cmp.Or(undo, s.Undo, "none"), s.Action.Finalizer != ""
	case s.Command.verb != "" || len(s.Command.words) > 0:
		step.Command = r.command(s.Command)
	}
	return step
}

// action returns no undo for what cannot be taken back.
func (r *Renderer) action(a *answer.Action) (command, undo string) {
	key := a.Object.Key()
	switch {
	case a.Verb == answer.Create:
		return r.create(a)
	case a.Verb == answer.Delete:
		return r.delete(a)
	case a.Finalizer != "":
		return r.command(Holdup(key, "release", "--finalizer", a.Finalizer, "--allow-writes")), ""
	case a.Restart:
		return r.command(Kubectl(key, "rollout restart")), ""
	case a.Rollback != nil:
		// The revision that is left becomes the previous one, to which a plain undo returns.
		return r.command(Kubectl(key, "rollout undo", "--to-revision="+strconv.FormatInt(a.Rollback.Revision, 10))), r.command(Kubectl(key, "rollout undo"))
	case a.Restorable:
		return r.editAfterSaving(a)
	}
	var commands, undos []string
	for _, edit := range a.Edits {
		commands, undos = append(commands, r.command(editCommand(key, edit))), slices.Insert(undos, 0, r.command(editCommand(key, edit.Inverse())))
	}
	if a.Trigger {
		undos = nil
	}
	return strings.Join(commands, " && "), strings.Join(undos, " && ")
}

func dotted(path []answer.PathElement) string {
	names := make([]string, len(path))
	for i, element := range path {
		names[i] = element.Field
	}
	return strings.Join(names, ".")
}

// editCommand uses kubectl's own verb for an edit where there is one, and else a patch.
func editCommand(key object.Key, edit answer.Edit) Command {
	path := dotted(edit.Path)
	switch {
	case len(edit.Path) == 3 && (strings.HasPrefix(path, "metadata."+labels+".") || strings.HasPrefix(path, "metadata."+annotations+".")):
		verb, name := map[string]string{labels: "label", annotations: "annotate"}[edit.Path[1].Field], edit.Path[2].Field
		if edit.Op == answer.Unset {
			return Kubectl(key, verb, name+"-")
		}
		return Kubectl(key, verb, name+"="+gjson.ParseBytes(edit.Value).Str, "--overwrite")
	case path == replicasPath && edit.Op == answer.Set && key.BuiltIn():
		return Kubectl(key, "scale", "--replicas="+string(edit.Value))
	case path == taintsPath && (edit.Op == answer.AddItem || edit.Op == answer.RemoveItem):
		var taint corev1.Taint
		_ = json.Unmarshal(edit.Value, &taint) // Taint encoded it
		return KubectlIn(key, "taint", "node", key.Name, taint.ToString()+map[answer.Op]string{answer.RemoveItem: "-"}[edit.Op])
	}
	value := string(edit.Value)
	if edit.Op == answer.Unset {
		value = "null"
	}
	before, after, patchType := nesting(edit.Path)
	return Kubectl(key, "patch", "--type="+patchType, "-p", before+value+after)
}

// nesting returns the JSON that a patch has before and after the value at a path. Only a strategic patch can select
// the member of a list by its name, which stays right when the list is reordered.
func nesting(path []answer.PathElement) (before, after, patchType string) {
	patchType = "merge"
	opening := "{"
	for _, element := range path {
		before, after = before+opening+string(encode(element.Field))+":", "}"+after
		if opening = "{"; element.Name != "" {
			opening, after, patchType = `[{"name":`+string(encode(element.Name))+",", "]"+after, "strategic"
		}
	}
	return before, after, patchType
}

// backupFile differs for any two objects, and for two of one name.
func backupFile(o answer.Ref, extension string) string {
	const uidPrefix = 8
	parts := slices.DeleteFunc([]string{"holdup", o.Cluster, strings.ToLower(o.Kind), o.Namespace, o.Name, o.UID[:min(len(o.UID), uidPrefix)]}, func(part string) bool { return part == "" })
	return strings.Map(func(r rune) rune {
		if plain(r) && r != '/' && r != ':' {
			return r
		}
		return '_'
	}, strings.Join(parts, "_")) + extension
}

// saveFirst refuses to overwrite the file, so that running the command twice cannot empty the only copy.
func saveFirst(get, file, write string) string {
	return fmt.Sprintf("(set -C; %s > %s) && %s", get, file, write)
}

func (r *Renderer) editAfterSaving(a *answer.Action) (command, undo string) {
	key, edit, file := a.Object.Key(), a.Edits[0], backupFile(a.Object, ".json")
	before, after, patchType := nesting(edit.Path)
	get := r.command(Kubectl(key, "get", "-o", "jsonpath={."+dotted(edit.Path)+"}"))
	undo = r.command(Kubectl(key, "patch", "--type="+patchType, "-p", before)) + `"$(cat ` + file + `)"` + Quote(after)
	return saveFirst(get, file, r.command(editCommand(key, edit))), undo
}

func (r *Renderer) delete(a *answer.Action) (command, undo string) {
	key, words := a.Object.Key(), []string{}
	if a.Force {
		words = append(words, "--force", "--grace-period=0")
	}
	if a.Background {
		words = append(words, "--cascade=background")
	}
	if command = r.command(Kubectl(key, "delete", append(words, "--wait=false")...)); !a.Restorable {
		return command, ""
	}
	file := backupFile(a.Object, ".yaml")
	return saveFirst(r.command(Kubectl(key, "get", "-o", "yaml")), file, command), r.command(KubectlIn(key, "create", "-f", file))
}

func (r *Renderer) create(a *answer.Action) (command, undo string) {
	var commands, made []string
	at := a.Object.Key()
	for _, document := range a.Manifests {
		var m manifest
		_ = json.Unmarshal(document, &m) // create encoded it
		words := []string{"create", strings.ToLower(m.Kind), m.Metadata.Name}
		for _, rule := range m.Rules {
			words = append(words, "--verb="+strings.Join(rule.Verbs, ","), "--resource="+strings.TrimSuffix(rule.Resources[0]+"."+rule.APIGroups[0], "."))
		}
		for _, account := range m.Subjects {
			words = append(words, "--"+strings.ToLower(m.RoleRef.Kind)+"="+m.RoleRef.Name, "--serviceaccount="+account.Namespace+":"+account.Name)
		}
		line := r.command(KubectlIn(at, words...))
		if m.Spec != nil { // kubectl has no command that makes one
			line = "echo " + Quote(string(document)) + " | " + r.command(KubectlIn(at, "create", "-f", "-"))
		}
		commands, made = append(commands, line), append(made, strings.ToLower(m.Kind)+"/"+m.Metadata.Name)
	}
	return strings.Join(commands, " && "), r.command(KubectlIn(at, append([]string{"delete"}, made...)...))
}
