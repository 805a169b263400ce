package target

import (
	"context"

	"github.com/sirupsen/logrus"

	"tinknet/internal/image"
	"tinknet/internal/problem"
)

func (t *Target) openDisk(context.Context, string, []image.Kind, *logrus.Logger) error {
	return problem.Refuse("DEST_DISK is not supported yet; use DEST_ROOT")
}
