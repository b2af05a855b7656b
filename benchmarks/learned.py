"""Learned evidence against colour and the model alone. Usage: python benchmarks/learned.py FOLDER NUCLEI [PART ...]

The folders are as for prompts.py. The settings were tuned on the cases with even numbers.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Model

import labelled
import minsum
from measuring import ms, verdict
from minsum.segmentation import DEFAULT_MODEL
from prompts import clicked_until_good, deepest, one_nucleus_in_five, true_box

TARGETS = {"polygon": (0.975, 0.93), "box": (0.975, 0.92), "click": (0.86, 0)}
ALLOWED_LOSS = 0.01


class ModelAlone:
    """As its authors advise: the mask that it rates best, and after a first click one mask, fed its last logits."""

    def __init__(self):
        self.model = Sam2Model.from_pretrained(DEFAULT_MODEL).eval()
        self.image = self.embeddings = self.last = None

    @torch.inference_mode()
    def show(self, image):
        if image is not self.image:
            self.image, self.scale = image, 1024 / np.array(image.shape[1::-1])
            colours = cv2.resize(np.broadcast_to(np.atleast_3d(image), (*image.shape[:2], 3)).copy(), (1024, 1024))
            colours = (colours / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
            self.embeddings = self.model.get_image_embeddings(torch.tensor(colours).float().permute(2, 0, 1)[None])

    @torch.inference_mode()
    def mask(self, several, **prompt):
        output = self.model(image_embeddings=self.embeddings, multimask_output=several, **prompt)
        self.last = output.pred_masks[0, 0, output.iou_scores.argmax()]
        return cv2.resize(self.last.numpy(), self.image.shape[1::-1]) > 0

    def box(self, box):
        return self.mask(True, input_boxes=torch.tensor(np.tile(self.scale, 2) * box).float()[None, None])

    def click(self, inside, outside=()):
        points = torch.tensor(np.array([*inside, *outside]) * self.scale).float()[None, None]
        labels = torch.tensor([[[1] * len(inside) + [0] * len(outside)]])
        first = labels.numel() == 1
        last = None if first else self.last[None, None]
        return self.mask(first, input_points=points, input_labels=labels, input_masks=last)

    def polygon(self, polygon):
        return self.box([*polygon.min(axis=0), *polygon.max(axis=0)])


class Engine:
    def __init__(self, evidence):
        self.evidence = evidence

    def show(self, image):
        self.photo = minsum.Photo(image)
        if self.evidence != "colour":
            self.evidence.prepare(self.photo)

    def box(self, box):
        return minsum.segment_box(self.photo, box, evidence=self.evidence).mask

    def click(self, inside, outside=()):
        return minsum.segment_at(self.photo, inside, outside, evidence=self.evidence).mask

    def polygon(self, polygon):
        return minsum.segment(self.photo, polygon, evidence=self.evidence).mask


def measure(methods, cases, parts):
    """By part and method: mean IoU, mean F and median seconds, or for "clicks" the mean number needed."""
    rows = defaultdict(list)
    for case in cases:
        truth = labelled.sure_mask(case.truth)
        prompts = {"polygon": case.polygon, "box": true_box(truth), "click": [deepest(truth)[0]]}
        for name, method in methods.items():
            method.show(case.image)
            for part in parts:
                if part == "clicks":
                    rows[part, name].append([len(clicked_until_good(method.click, case))] * 3)
                    continue
                start = time.perf_counter()
                mask = getattr(method, part)(prompts[part])
                seconds = time.perf_counter() - start
                rows[part, name].append([*labelled.scores(mask, case.truth), seconds])
    return {key: (*np.mean(each, axis=0)[:2], np.median(each, axis=0)[2]) for key, each in rows.items()}


def report(title, methods, figures, parts):
    print(title)
    for part in parts:
        own, colour, alone = (figures[part, name] for name in ("both", "colour", "model"))
        if part == "clicks":
            cells = [f"{name} {figures[part, name][0]:.2f}" for name in methods]
            target = verdict(own[0] < alone[0], "fewer than the model")
        else:
            cells = ["{} {:.3f} / {:.3f} in ".format(name, *figures[part, name]) for name in methods]
            cells = [cell + ms(figures[part, name][2]) for cell, name in zip(cells, methods, strict=True)]
            least = TARGETS[part] if title.startswith("photos") else np.subtract(colour[:2], ALLOWED_LOSS)
            target = verdict(own[0] >= least[0] and own[1] >= least[1], "{:.3f} / {:.3f}".format(*least))
        print(f"  {part:8}", "; ".join(cells), target, flush=True)


if __name__ == "__main__":
    sets = {name: labelled.load(Path(sys.argv[1]) / name) for name in ("photos", "cells")}
    halves = {name: (cases[::2], cases[1::2]) for name, cases in sets.items()}
    halves["nuclei"] = one_nucleus_in_five(Path(sys.argv[2]))
    methods = {"colour": Engine("colour"), "model": ModelAlone(), "both": Engine(minsum.LearnedModel())}
    parts = sys.argv[3:] or [*TARGETS, "clicks"]
    for name, both_halves in halves.items():
        for half, cases in zip(("tuned on", "held out"), both_halves, strict=True):
            report(f"{name}, {half}", methods, measure(methods, cases, parts), parts)
