package model

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/holdup/holdup/model/internal/data/fields"
	"github.com/holdup/holdup/model/internal/text/digest"
	"github.com/holdup/holdup/model/object"
)

// The digest of a log, for those who show one.
type (
	// Digest is a log in reading order.
	Digest = digest.Digest
	// LogEntry is one line of a Digest.
	LogEntry = digest.Entry
	// LogLevel is how grave a LogEntry is.
	LogLevel = digest.Level
)

// The levels above information.
const (
	LogWarning = digest.Warning
	LogError   = digest.Error
	LogFatal   = digest.Fatal
)

func subjectOf(key object.Key) digest.Subject {
	return digest.Subject{Kind: key.Kind.Name, Namespace: key.Namespace, Name: key.Name}
}

// DigestLog picks the fatal line of a log, and the lines about an object. Failed says that its container exited with an error.
func DigestLog(lines []string, about object.Key, failed bool) Digest {
	return digest.Read(lines, subjectOf(about), failed)
}

// DeriveLog returns what a source hands to the model in place of a log.
func DeriveLog(lines []string, about object.Key, failed bool, now time.Time) *object.LogReport {
	return digest.Derive(lines, subjectOf(about), failed, now)
}

// LogIsLost reports whether the lines are none, or the kubelet's word that it no longer has them.
func LogIsLost(lines []string) bool { return digest.Lost(lines) }

// DeriveUsage keeps of a kubelet's summary the figures of the claims.
func DeriveUsage(summary []byte) (all []object.Usage) {
	fields.Each(gjson.ParseBytes(summary), "pods.volume", func(v gjson.Result) {
		if claim := v.Get("pvcRef"); claim.Exists() && v.Get("availableBytes").Exists() {
			all = append(all, object.Usage{
				Namespace: claim.Get("namespace").Str, Name: claim.Get("name").Str,
				Bytes: v.Get("capacityBytes").Int(), BytesFree: v.Get("availableBytes").Int(), Inodes: v.Get("inodes").Int(), InodesFree: v.Get("inodesFree").Int(),
			})
		}
	})
	return all
}
