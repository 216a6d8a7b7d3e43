package cluster

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubeapply/terraform-provider-kubeapply/pkg/manifest"
)

// This file tells what the API server's refusals mean. Several have no reason code of their own,
// and can be told only by their text.

var (
	denial      = regexp.MustCompile(`admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request`)
	webhookDown = regexp.MustCompile(`failed calling webhook "[^"]*"|conversion webhook for .* failed`)
	noRight     = regexp.MustCompile(`User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*"( in the namespace "[^"]*"| at the cluster scope)?`)
	anonymous   = regexp.MustCompile(`User "system:anonymous" cannot`)
	overQuota   = regexp.MustCompile(`(exceeded|failed) quota: [^,:]*`)
	allocated   = regexp.MustCompile(`is already allocated`)
	absentNeed  = regexp.MustCompile(`serviceaccount "[^"]*" not found|no PriorityClass with name \S+ was found|` +
		`RuntimeClass "[^"]*" not found|status unknown for quota: [^,]*`)
)

func statusOf(err error) *metav1.Status {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return &refusal.ErrStatus
	}
	return nil
}

func says(err error, pattern *regexp.Regexp) bool {
	status := statusOf(err)
	return status != nil && pattern.MatchString(status.Message)
}

func isDenial(err error) bool { return says(err, denial) }

func isWebhookDown(err error) bool { return says(err, webhookDown) && !isDenial(err) }

// isInvalid is the server's own validation failing. Admission may use the same code.
func isInvalid(err error) bool { return apierrors.IsInvalid(err) && !isDenial(err) }

func isConflict(err error) bool { return apierrors.IsConflict(err) && !isDenial(err) }

// isMalformed is an unknown field, a wrong type or a duplicate key, which server-side apply
// reports as a 500 with no reason.
func isMalformed(err error) bool {
	status := statusOf(err)
	return status != nil && status.Code == http.StatusInternalServerError && status.Reason == "" &&
		(strings.HasPrefix(status.Message, "failed to ") || strings.HasPrefix(status.Message, "."))
}

// breaksSchema is true of the refusals that a change to a CRD could mend.
func breaksSchema(err error) bool {
	return isMalformed(err) || isInvalid(err) || apierrors.IsBadRequest(err) && !isDenial(err)
}

func isServerFault(err error) bool {
	status := statusOf(err)
	return status != nil && status.Code >= http.StatusInternalServerError && !isMalformed(err) && !isDenial(err)
}

// notFound returns what the API server itself says is missing. A proxy's 404 names nothing.
func notFound(err error) *metav1.StatusDetails {
	if !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || statusOf(err).Details == nil {
		return &metav1.StatusDetails{}
	}
	return statusOf(err).Details
}

func isGone(err error, id manifest.ID) bool {
	return notFound(err).Name == id.Name && !lacksNamespace(err, id)
}

func lacksNamespace(err error, id manifest.ID) bool {
	return id.Namespace != "" && notFound(err).Kind == "namespaces"
}

func isNamespaceTerminating(err error) bool {
	return apierrors.HasStatusCause(err, "NamespaceTerminating")
}

// lacksDependency is true when the object needs another that may be about to come.
func lacksDependency(err error, id manifest.ID) bool {
	// The server reports a missing role under the binding's own resource.
	lacksRole := strings.HasSuffix(id.Kind, "RoleBinding") && notFound(err).Group == "rbac.authorization.k8s.io"
	return lacksRole || apierrors.IsForbidden(err) && says(err, absentNeed) && !isDenial(err)
}

// isRefusal is true when the server has answered that it did not do what was asked.
func isRefusal(err error) bool {
	return statusOf(err) != nil && !isServerFault(err)
}

// isBareNotFound is a 404 for a whole path, as for a kind that is only just being served.
func isBareNotFound(err error) bool {
	return apierrors.IsNotFound(err) && notFound(err).Name == ""
}
