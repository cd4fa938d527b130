// Package whatsapptest is a strict WhatsApp Cloud API, on loopback, for tests. It is written from Meta's
// OpenAPI description of version 23.0 and its documented limits, and shares no code with the adapter.
package whatsapptest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// What the fake knows: one number, of an app with one approved template.
const (
	NumberID  = "1000"
	Phone     = "+1 555-0100"
	Token     = "EAAnotARealAccessToken"
	AppSecret = "0123456789abcdef0123456789abcdef"
	Template  = "news_waiting"
)

type object = map[string]any

// Server is the fake.
type Server struct {
	URL string // to use in place of https://graph.facebook.com/v23.0

	http   *httptest.Server
	second time.Duration
	hook   *http.Client
	stop   func()

	mu        sync.Mutex
	ids       int
	heard     map[string]time.Time // by person, their last message
	pairs     map[string]*rate.Limiter
	media     map[string]File
	sent      []Message
	read      []string
	unposted  [][]byte
	posted    [][]byte
	cut       bool
	withheld  bool
	failNext  int
	breaches  []string
	intercept func(body string, r *http.Request) int
}

// File is a medium.
type File struct {
	Name, Type string
	Data       []byte
}

// Start runs a fake whose rate limits count in seconds of this length. It posts to a webhook on a Unix socket.
func Start(second time.Duration, socket string) *Server {
	s := &Server{second: second, heard: map[string]time.Time{}, pairs: map[string]*rate.Limiter{}, media: map[string]File{}}
	mux := http.NewServeMux()
	mux.Handle("GET /v23.0/{id}", s.route(s.describe))
	mux.Handle("POST /v23.0/"+NumberID+"/messages", s.route(s.send))
	mux.Handle("POST /v23.0/"+NumberID+"/media", s.route(s.upload))
	mux.HandleFunc("GET /files/{id}", s.download)
	s.http = httptest.NewUnstartedServer(mux)
	defer s.http.Start() // once all that its handlers read is set
	s.URL = "http://" + s.http.Listener.Addr().String() + "/v23.0"
	s.startPosting(socket)
	return s
}

// Close ends the fake.
func (s *Server) Close() {
	s.stop()
	s.http.Close()
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Intercept sees each call first, and may block. It returns 0, or an error code to answer with. Nil lets all through.
func (s *Server) Intercept(see func(body string, r *http.Request) int) {
	s.locked(func() { s.intercept = see })
}

// Cut stops or resumes all traffic, both ways.
func (s *Server) Cut(cut bool) { s.locked(func() { s.cut = cut }) }

// Breaches lists the rules that the business has broken.
func (s *Server) Breaches() (all []string) {
	s.locked(func() { all = slices.Clone(s.breaches) })
	return all
}

// Sign gives the HMAC of a text under the app's secret.
func Sign(text []byte) string {
	mac := hmac.New(sha256.New, []byte(AppSecret))
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil))
}

type refusal struct {
	code    int
	details string
}

func invalid(format string, args ...any) *refusal { return &refusal{100, fmt.Sprintf(format, args...)} }

func (r refusal) object() object {
	return object{"code": r.code, "message": fmt.Sprintf("(#%d)", r.code), "error_data": object{"details": r.details}}
}

func (s *Server) route(answer func(*http.Request) (object, *refusal)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		s.mu.Lock()
		see, cut := s.intercept, s.cut
		s.mu.Unlock()
		var result object
		refused, status := &refusal{}, http.StatusBadRequest
		if see != nil {
			refused.code = see(string(body), r)
		}
		switch proof := r.URL.Query().Get("appsecret_proof"); {
		case cut:
			panic(http.ErrAbortHandler)
		case refused.code != 0:
		case r.Header.Get("Authorization") != "Bearer "+Token:
			refused, status = &refusal{190, "Error validating access token"}, http.StatusUnauthorized
		case proof != "" && proof != Sign([]byte(Token)):
			refused = invalid("Invalid appsecret_proof")
		default:
			s.locked(func() {
				if result, refused = answer(r); refused != nil && refused.code != pairLimit && r.Method != http.MethodGet {
					s.breaches = append(s.breaches, refused.details)
				}
			})
		}
		if refused != nil {
			w.WriteHeader(status)
			result = object{"error": refused.object()}
		}
		_ = json.NewEncoder(w).Encode(result)
	}
}

func (s *Server) newID(prefix string) string {
	s.ids++
	return fmt.Sprintf("%s%08d", prefix, s.ids)
}

func (s *Server) describe(r *http.Request) (object, *refusal) {
	id := r.PathValue("id")
	if f, known := s.media[id]; known {
		return object{"id": id, "url": s.http.URL + "/files/" + id, "mime_type": f.Type, "file_size": len(f.Data)}, nil
	} else if id == NumberID {
		return object{"id": id, "display_phone_number": Phone}, nil
	}
	return nil, invalid("Object with ID '%s' does not exist", id)
}

func (s *Server) download(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+Token {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	s.locked(func() { _, _ = w.Write(s.media[r.PathValue("id")].Data) })
}

const office = "application/vnd.openxmlformats-officedocument."

// mediaTypes are those that each kind of message takes, and megabytes the most of each.
var (
	mediaTypes = map[string][]string{
		"audio": {"audio/aac", "audio/mp4", "audio/mpeg", "audio/amr", "audio/ogg"}, "image": {"image/jpeg", "image/png"}, "video": {"video/mp4", "video/3gpp"},
		"document": {
			"text/plain", "application/pdf", "application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint",
			office + "wordprocessingml.document", office + "spreadsheetml.sheet", office + "presentationml.presentation",
		},
	}
	megabytes = map[string]int{"audio": 16, "image": 5, "video": 16, "document": 100}
)

func (s *Server) upload(r *http.Request) (object, *refusal) {
	part, header, err := r.FormFile("file")
	if err != nil || r.FormValue("messaging_product") != "whatsapp" {
		return nil, invalid("file and messaging_product are required")
	}
	defer part.Close()
	f := File{Type: header.Header.Get("Content-Type")}
	f.Data, _ = io.ReadAll(part)
	for kind, types := range mediaTypes {
		if slices.Contains(types, f.Type) && len(f.Data) <= megabytes[kind]<<20 {
			id := s.newID("5")
			s.media[id] = f
			return object{"id": id}, nil
		}
	}
	return nil, invalid("a file of %s with %d bytes", f.Type, len(f.Data))
}
