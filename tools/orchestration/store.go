package orchestration

import (
	"slices"
	"sync"

	"github.com/tooltag/tooltag/tools/internal/fail"
)

// A store remembers a bounded number of tasks.
type store struct {
	limit int

	mu    sync.Mutex
	tasks []*task // oldest first
}

// add stores all of tasks or none. It makes room by forgetting the oldest tasks that nobody is waiting for.
func (s *store) add(tasks ...*task) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(tasks) > s.limit {
		return fail.With(CodeTooManyTasks, "at most %d tasks can be stored", s.limit)
	}
	excess := len(s.tasks) + len(tasks) - s.limit
	kept := slices.DeleteFunc(slices.Clone(s.tasks), func(t *task) bool {
		forget := excess > 0 && t.forgettable()
		if forget {
			excess--
		}
		return forget
	})
	if excess > 0 {
		return fail.ForNow(CodeTooManyTasks, 0, "at most %d tasks can be unfinished or uncollected; collect some with waitForCompletion first", s.limit)
	}
	s.tasks = append(kept, tasks...)
	return nil
}

func (s *store) find(ids ...string) ([]*task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []*task
	for _, id := range ids {
		i := slices.IndexFunc(s.tasks, func(t *task) bool { return t.id == id })
		if i < 0 {
			return nil, fail.With(CodeTaskNotFound, "there is no task %.60q; the id is wrong, or the task finished long ago", id)
		}
		found = append(found, s.tasks[i])
	}
	return found, nil
}
