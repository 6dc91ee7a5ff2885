<?xml version="1.0" encoding="UTF-8"?>
<PubmedArticleSet>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="2">1</PMID>
      <Article>
        <Journal>
          <ISSN IssnType="Print">0000-0000</ISSN>
          <JournalIssue><PubDate><Year>2025</Year></PubDate></JournalIssue>
          <Title>Example Journal of Lichens</Title>
        </Journal>
        <ArticleTitle>Growth of <i>Xanthoria</i> on slate</ArticleTitle>
        <Abstract>
          <AbstractText Label="METHODS">We measured.</AbstractText>
          <AbstractText Label="RESULTS">It grew.</AbstractText>
        </Abstract>
        <AuthorList>
          <Author>
            <CollectiveName>Example Lichen Survey</CollectiveName>
            <Identifier Source="ORCID">000000000000000x</Identifier>
          </Author>
          <Author ValidYN="N"><CollectiveName>Exmaple Lichen Survey</CollectiveName></Author>
        </AuthorList>
        <Language>eng</Language>
      </Article>
      <MeshHeadingList><MeshHeading><DescriptorName UI="D008011">Lichens</DescriptorName></MeshHeading></MeshHeadingList>
    </MedlineCitation>
    <PubmedData>
      <ArticleIdList><ArticleId IdType="doi">10.5072/lichen&lt;1></ArticleId></ArticleIdList>
      <ReferenceList>
        <Reference><ArticleIdList><ArticleId IdType="pubmed">2</ArticleId></ArticleIdList></Reference>
        <Reference><ArticleIdList><ArticleId IdType="doi">10.5072/slate</ArticleId></ArticleIdList></Reference>
        <Reference><Citation>Unpublished notes.</Citation></Reference>
      </ReferenceList>
    </PubmedData>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation>
      <PMID Version="1">1</PMID>
      <Article><ArticleTitle>An earlier version</ArticleTitle></Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedBookArticle>
    <BookDocument>
      <PMID>2</PMID>
      <Book><BookTitle>A key to lichens</BookTitle><PubDate><Year>2020</Year></PubDate></Book>
    </BookDocument>
  </PubmedBookArticle>
</PubmedArticleSet>
