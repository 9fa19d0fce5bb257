package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// failure is why one attempt failed. Its message may still hold a secret.
type failure struct {
	code, message string
	searchText    string        // the message and the server's codes, in lower case
	status        int           // HTTP's, if there was one
	transient     bool          // another attempt may succeed
	stale         bool          // it met a kept connection that the server had closed
	wait          time.Duration // the server's hint, or 0
}

func (f *failure) Error() string { return f.message }

// Broken reports a turn that went wrong in a way that another attempt may not.
func Broken(message string) error {
	return &failure{code: fault.ModelStream, message: message, transient: true}
}

// Overflowed reports a turn that the server ended because the context was full.
func Overflowed(reason string) error {
	return &failure{code: fault.ModelContextOverflow, message: "the server ended the turn with " + reason}
}

// Refused reports that the model or a filter declined to answer.
func Refused(reason string) error {
	return &failure{code: fault.ModelRefusal, message: "the model refused: " + reason}
}

// Reported reports an error that came within a reply of status 200. problem is a string or an error object.
func Reported(problem Value) error {
	status := 0
	for _, key := range []string{"code", "status", "status_code"} {
		if n := problem.Get(key).Int(); 400 <= n && n < 600 {
			status = int(n)
		}
	}
	return classify(status, problem)
}

// ErrorField is Reported for the value of an "error" field, or nil if that says nothing, as {} and "" do.
func ErrorField(problem Value) error {
	for range problem.Members() {
		return Reported(problem)
	}
	if problem.Text() == "" {
		return nil
	}
	return Reported(problem)
}

// rejected reports a reply whose status is not a success.
func rejected(response *http.Response, text []byte) *failure {
	body := textOrJSON(text)
	for first := range body.Elements() { // Gemini wraps its error in an array
		body = first
		break
	}
	problem := body.Get("error")
	if !problem.IsObject() && body.Get("message") != "" || problem == "" {
		problem = body
	}
	f := classify(response.StatusCode, problem)
	if response.StatusCode/100 == 3 {
		f.message = "redirects are not followed; set baseUrl to the final address"
	}
	f.message = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", response.StatusCode, f.message), ": ")
	wait := HeaderWait(response.Header)
	if response.StatusCode == http.StatusPaymentRequired && wait > 0 { // OpenRouter's cap on spending in flight
		f.code, f.transient = fault.ModelRateLimit, true
	}
	f.wait = cmp.Or(wait, f.wait)
	switch response.Header.Get("X-Should-Retry") {
	case "true":
		f.transient = f.code != fault.ModelQuota && f.code != fault.ModelContextOverflow
	case "false":
		f.transient = false
	}
	return f
}

// textOrJSON gives an error's text as the value that it holds, or else as a string.
func textOrJSON(text []byte) Value {
	return cmp.Or(parse(text), Value(jsontext.Quote(string(text))))
}

// classify judges an error by its text as well as its status, which is 0 if there is none.
func classify(status int, problem Value) *failure {
	message := cmp.Or(problem.Text(), problem.Get("message").Text(), problem.Get("detail").Text())
	if message == "" && !problem.IsString() && len(problem) <= longestErrorBody {
		message = problem.Respelt() // an escape would hide a key from the search for it
	}
	if upstream := problem.Get("metadata", "raw").Text(); upstream != "" { // OpenRouter's
		message += ": " + upstream
	}
	f := &failure{code: fault.Model, message: message, status: status}
	searchText := message + " " + problem.Get("type").Text() + " " + problem.Get("code").Text() + " " + problem.Get("status").Text()
	for detail := range problem.Get("details").Elements() { // Google's
		f.wait = max(f.wait, duration(strings.TrimSuffix(detail.Get("retryDelay").Text(), "s"), time.Second))
		searchText += " " + detail.Get("reason").Text()
		for violation := range detail.Get("violations").Elements() {
			searchText += " " + violation.Get("quotaId").Text()
		}
	}
	searchText = strings.ToLower(searchText)
	f.searchText = searchText
	says := func(phrases ...string) bool { return Mentions(searchText, phrases...) }
	limited := status == http.StatusTooManyRequests || status < 500 && says("rate_limit", "resource_exhausted", "too_many_requests")
	switch {
	case status == http.StatusPaymentRequired,
		says("insufficient_quota", "billing_error", "billing_hard_limit", "credit balance", "insufficient balance", "api usage limits", "spend limit"),
		limited && says("perday", "per day", "per-day", "daily"),
		limited && says("exceeded your current quota") && f.wait == 0 && !says("perminute", "resource_exhausted"):
		f.code = fault.ModelQuota
	case limited && says("request too large"): // for a whole minute's allowance: only a shorter one will ever pass
		f.code = fault.ModelContextOverflow
	case limited:
		f.code, f.transient = fault.ModelRateLimit, true
		f.wait = cmp.Or(f.wait, statedWait(searchText))
	case status == http.StatusRequestEntityTooLarge,
		says("context_window_exceeded", "context_exceeded", "maximum allowed input length", "range of input length"),
		says("context_length_exceeded", "exceed_context_size", "context length", "context size", "context window", "context limit",
			"prompt is too long", "input is too long", "prompt too long", "maximum prompt length", "maximum model length", "input token count",
			"reduce the length of the messages", "exceeded model token limit", "prompt does not fit", "request_too_large",
			"too_many_prompt_tokens", "messages is too long", "context overflow", "maximum context", "max_model_len", "exceeds the maximum number of tokens",
			"input length exceeds", "`inputs` tokens", "`inputs` must have less than", "max_tokens must be at least 1, got -", "payload size exceeds",
			"input is too large to process", "too large for model", "tokens_limit_reached"),
		says("string too long") && says(".content", ".output"):
		f.code = fault.ModelContextOverflow
	case says("content_filter", "content_policy", "bio_policy", "policy_violation", "content management policy", "invalid_prompt", "requires moderation"):
		f.code = fault.ModelRefusal
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusProxyAuthRequired,
		says("authentication_error", "permission_error", "invalid_api_key", "api_key_invalid", "api key not valid", "incorrect api key", "unauthenticated"):
		f.code = fault.ModelAuth
	case says("tool_use_failed", "output_parse_failed"):
		f.code, f.transient = fault.ModelStream, true
	case status == 0:
		f.transient = !says("invalid_request", "invalid_argument", "not_found", "badrequest", "data_residency") &&
			!strings.Contains(problem.Get("code").Text(), "image")
	default:
		f.transient = status == http.StatusRequestTimeout || status == http.StatusConflict || status >= 500
	}
	return f
}

// Mentions reports whether text holds any of the phrases.
func Mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// statedWait gives the wait in text such as "try again in 4.77s", or 0. An error within a stream has no header.
func statedWait(text string) time.Duration {
	_, rest, _ := strings.Cut(text, "try again in ")
	amount, _, _ := strings.Cut(rest, " ")
	wait, _ := time.ParseDuration(strings.TrimRight(amount, ".,")) // 0 for no duration
	return max(wait, 0)
}

// HeaderWait gives the wait that a reply's header asks for, or 0.
func HeaderWait(header http.Header) time.Duration {
	after := header.Get("Retry-After")
	if date, err := http.ParseTime(after); err == nil {
		after = fmt.Sprint(time.Until(date).Seconds())
	}
	return cmp.Or(duration(header.Get("Retry-After-Ms"), time.Millisecond), duration(after, time.Second))
}

// duration reads a number of units. It gives 0 for no number, and the least wait for the number 0.
func duration(number string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n >= 0 {
		return max(time.Duration(min(n, 1e9)*float64(unit)), 1)
	}
	return 0
}
