package decide

// ManualEdits says what to do about the fields that a person has added to an object with kubectl.
type ManualEdits string

// The choices. The zero value is WarnOfEdits.
const (
	WarnOfEdits ManualEdits = "warn"
	RevertEdits ManualEdits = "revert"
	IgnoreEdits ManualEdits = "ignore"
)

// hasEditsToLookAt reports whether the object must be read, to name or to revert its manual edits.
// Adding a field leaves the fingerprint as it is, so the inventory notes them separately.
func (f Facts) hasEditsToLookAt() bool {
	return f.Recorded.Edited && f.Wanted.ManualEdits != IgnoreEdits
}
