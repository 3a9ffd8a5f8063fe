"""Whole-process benchmarks. From the checkout: python -m scripts.bench --help"""
