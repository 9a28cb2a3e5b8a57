"""A penalty's value for each column, its choice by cross-validation, and its description."""
