# Builds the reports and publishes reports/site/ with GitHub Pages.
# First set Settings > Pages > Source to "GitHub Actions". Anyone with the address can read a public site.
name: Publish the reports

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - name: Build in a clone of leastwise
        if: hashFiles('workflow/leastwise/__init__.py') != ''
        run: ./run --cores all
      # In a folder from `leastwise init`, the repository variable LEASTWISE_SOURCE says what to install.
      - name: Build in a project folder
        if: hashFiles('workflow/leastwise/__init__.py') == ''
        env:
          SOURCE: ${{ vars.LEASTWISE_SOURCE }}
        run: |
          : "${SOURCE:?Set the repository variable LEASTWISE_SOURCE to the git+https address of leastwise.}"
          micromamba create --yes --name reports --channel conda-forge python=3.13 quarto=1.9 pip
          micromamba run --name reports pip install "$SOURCE"
          micromamba run --name reports leastwise run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: reports/site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
